"""Reich-Moore cross sections at 0 K, one energy at a time, as Appendix D of ENDF-102 writes them.

This is the reference that the fast code is tested against, and the place to read the physics.
Equation numbers are those of docs/methods/cross-sections.md.
"""

import numpy as np

from benchmark_suite.resonance.physics.channels import ChannelGroup, ReactionKind
from benchmark_suite.resonance.physics.ladder import Ladder
from benchmark_suite.resonance.physics.nuclide import Nuclide

from .cold import BARNS_PER_FM2
from .cross_sections import CrossSections
from .sums import Complexes


def reich_moore(nuclide: Nuclide, ladder: Ladder, energy: float) -> CrossSections:
    """The cross sections (b) of one nuclide's levels at a laboratory energy (eV)."""
    total = elastic = fission = leaving = 0.0
    for label, group in nuclide.channel_groups.items():
        levels = ladder[(ladder.l == label.l) & (ladder.j == label.j) & (ladder.sequence == label.sequence)]
        collision = collision_matrix(nuclide, group, levels, energy)
        scale = np.pi * BARNS_PER_FM2 / (nuclide.wave_number**2 * energy) * nuclide.spin_weight(group.j)
        for entrance, incoming in enumerate(group.channels):
            if incoming.reaction is not ReactionKind.ELASTIC:
                continue
            total += 2 * scale * (1 - collision[entrance, entrance].real)
            for exit_, outgoing in enumerate(group.channels):
                partial = scale * abs((entrance == exit_) - collision[entrance, exit_]) ** 2
                leaving += partial
                elastic += partial * (outgoing.reaction is ReactionKind.ELASTIC)
                fission += partial * (outgoing.reaction is ReactionKind.FISSION)
    return CrossSections(*np.array([total, elastic, total - leaving, fission]))


def collision_matrix(nuclide: Nuclide, group: ChannelGroup, levels: Ladder, energy: float) -> Complexes:
    """U of one spin group: Eqs. 6 to 8."""
    awr, at, size = nuclide.awr, np.array([energy]), len(group.channels)
    widths = np.column_stack([levels.neutron_width, levels.widths_in(size - 1)])
    amplitudes, penetrability, shift, phase, external = np.zeros((size, len(levels))), *np.zeros((4, size))
    for c, channel in enumerate(group.channels):
        reduced = np.abs(widths[:, c]) / (2 * channel.level_barrier(awr, levels.energy).penetrability)
        amplitudes[c] = np.sign(widths[:, c]) * np.sqrt(reduced)
        barrier = channel.barrier(awr, at)
        penetrability[c, None] = barrier.penetrability
        if channel.boundary is not None:
            shift[c, None] = barrier.shift - channel.boundary
        if channel.reaction is ReactionKind.ELASTIC:
            phase[c, None] = channel.phase(awr, at)
        if channel.external:
            external[c, None] = channel.external.at(at)[0]

    r_matrix = amplitudes / (levels.energy - energy - 0.5j * levels.capture_width) @ amplitudes.T + np.diag(
        external
    )
    w_matrix = np.linalg.solve(np.eye(size) - r_matrix * (shift + 1j * penetrability), r_matrix)
    root, rotation = np.sqrt(penetrability), np.exp(-1j * phase)
    return np.outer(rotation, rotation) * (np.eye(size) + 2j * np.outer(root, root) * w_matrix)
