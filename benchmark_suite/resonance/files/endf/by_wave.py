"""Writing the formats that list levels by partial wave: Breit-Wigner (LRF = 1, 2) and Reich-Moore (LRF = 3)."""

import math
from collections.abc import Sequence

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance.files.isotopes import NEUTRON_MASS
from benchmark_suite.resonance.files.levels import channel_radius
from benchmark_suite.resonance.physics.channels import Channel, Radius, RadiusTable, ReactionKind
from benchmark_suite.resonance.physics.ladder import Ladder
from benchmark_suite.resonance.physics.layout import PARAMETERS
from benchmark_suite.resonance.physics.nuclide import Formalism, GroupLabel, Nuclide, couplings

from .codes import BY_WAVE, FISSION, FM, GENERAL, LINEAR
from .listing import Listing, OtherReaction, Section, columns, energies, numbered

_FISSION_WIDTHS = 2  # GFA and GFB
_NOWHERE = -1e6  # eV: the energy of a level without a neutron width, which stands in a wave that has none


class WaveListing(Listing):
    """A nuclide that its format cannot hold is refused, with what the format lacks."""

    def __init__(self, nuclide: Nuclide, levels: Ladder) -> None:
        super().__init__(nuclide, levels)
        self.lrf = next(lrf for lrf, formalism in BY_WAVE.items() if formalism is nuclide.formalism)
        self._is_reich_moore = nuclide.formalism is Formalism.REICH_MOORE
        self._fission = max(len(group.channels) for group in nuclide.channel_groups.values()) - 1
        self.reactions = [OtherReaction(FISSION[0])] * bool(self._fission)
        self._check_channels()
        self._waves = {l: self._elastic(l) for l in sorted({label.l for label in nuclide.channel_groups})}
        self._radii = [channel.phase_radius for channel in self._waves.values()]
        self.naps = self._choice_of_radii()
        self._order = np.lexsort((levels.energy, levels.l))

    def resonances(self) -> Section:
        rows, waves = self._rows(self.levels, self._signs()), []
        for l, radius in zip(self._waves, self._radii, strict=True):
            own = rows[self._order[self.levels.l[self._order] == l]]
            if not len(own):  # NJOY cannot read an empty list, and the wave must still scatter
                j = next(label.j for label in self.nuclide.channel_groups if label.l == l)
                own = self._rows(Ladder([_NOWHERE], l, j, 0.0, 1.0))
            apl = 0.0 if isinstance(radius, RadiusTable) or radius == self._radii[0] else radius / FM
            heading = {"APL": apl} if self._is_reich_moore else {"QX": 0.0, "LRX": 0}
            waves.append(heading | {"AWRI": self.nuclide.awr, "L": l, "NRS": len(own)} | self._columns(own))
        section = self._target() | {"NLS": len(waves), "l_group": numbered(waves)}
        if self._is_reich_moore:
            section |= {"LAD": 0, "NLSC": len(waves)}
        if isinstance(table := self._radii[0], RadiusTable):
            radii = [radius / FM for radius in table.radius_fm]
            points = {"NBT": [len(radii)], "INT": [LINEAR], "Eint": list(table.energy), "AP": radii}
            section |= {"NRO": 1, "AP_table": points}
        return section

    def covariances(self, covariance: Floats) -> Section:
        """Levels that are known exactly are left out."""
        listed = self._order[self.layout.by_level(covariance.diagonal())[:, self._order].any(axis=0)]
        count = len(PARAMETERS) + (self._fission if self._is_reich_moore else bool(self._fission))
        sums = np.tile(np.eye(count, len(self.layout.per_level)), (len(listed), 1, 1))
        if self._fission and not self._is_reich_moore:
            sums[:, -1, len(PARAMETERS) :] = np.sign(self.levels.further_widths[listed])
        block = {"MPAR": count, "NRB": len(listed), "V": self.triangle(covariance, listed, list(sums))}
        return self._target() | {
            "LCOMP": GENERAL,
            "NLS": len(self._waves),
            "ISR": 0,
            "AWRI": self.nuclide.awr,
            "NSRS": 1,
            "NLRS": 0,
            "sr_subsec": {1: block | self._columns(self._rows(self.levels, self._signs())[listed])},
        }

    def _target(self) -> Section:
        first = next(iter(self._waves.values()))
        constant = [each for each in (first.phase_radius, first.radius_fm, 0.0) if isinstance(each, float)]
        return {"NRO": 0, "SPI": self.nuclide.spin, "AP": constant[0] / FM}

    def _columns(self, rows: Floats) -> Section:
        names = "AJ GN GG GFA GFB" if self._is_reich_moore else "AJ GT GN GG GF"
        return {"ER": energies(rows[:, 0])} | columns(names, rows[:, 1:])

    def _rows(self, levels: Ladder, signs: Floats | float = 1.0) -> Floats:
        widths = levels.neutron_width, levels.capture_width
        if self._is_reich_moore:
            return np.column_stack(
                [levels.energy, signs * levels.j, *widths, levels.widths_in(_FISSION_WIDTHS)]
            )
        fission = np.abs(levels.further_widths).sum(axis=1)
        return np.column_stack([levels.energy, levels.j, levels.total_width, *widths, fission])

    def _signs(self) -> Floats:
        """Of each level's AJ. A negative one marks the lower channel spin."""
        signs = np.ones(len(self.levels))
        for pair in self._shared_spins():
            signs[self.members(min(pair, key=lambda label: self.nuclide.group(*label).channels[0].spin))] = -1
        return signs

    def _shared_spins(self) -> list[Sequence[GroupLabel]]:
        """The pairs of spin groups of one l and J that both have levels."""
        occupied = {GroupLabel(*label[1:]) for label in self.levels.labels()}
        pairs = ((label._replace(sequence=0), label) for label in sorted(occupied) if label.sequence)
        return [pair for pair in pairs if pair[0] in occupied]

    def _check_channels(self) -> None:
        for group in self.nuclide.channel_groups.values():
            if any(each.reaction is not ReactionKind.FISSION or each.pair for each in group.channels[1:]):
                raise InputError("a further channel other than fission")
            if any(each.external or each.boundary is not None for each in group.channels):
                raise InputError("an external R-function or a boundary condition")
        if self._is_reich_moore and self._fission > _FISSION_WIDTHS:
            raise InputError("more than two fission channels")
        if self.nuclide.formalism is Formalism.MULTI_LEVEL and self._shared_spins():
            raise InputError("levels in both channel spins of one l and J")

    def _elastic(self, l: int) -> Channel:
        """The channel that stands for a whole wave. Only single levels can be of a spin that l cannot make."""
        groups = [group for group in self.nuclide.channel_groups.values() if group.l == l]
        is_single = self.nuclide.formalism is Formalism.SINGLE_LEVEL
        spins = sorted(group.j for group in groups if group.scatters or not is_single)
        if spins != sorted(j for _, j in couplings(self.nuclide.spin, l)):
            raise InputError(f"spin groups with l = {l} other than one for each channel spin and J")
        if not is_single and not all(group.scatters for group in groups):
            raise InputError("a spin group that does not scatter")
        if len({(group.channels[0].radius_fm, group.channels[0].phase_radius) for group in groups}) > 1:
            raise InputError(f"radii that differ among the spin groups with l = {l}")
        return groups[0].channels[0]

    def _choice_of_radii(self) -> int:
        """NAPS. The channel radius is the scattering radius (1), ENDF-102's rule (0), or AP beside a table (2)."""
        is_table = any(isinstance(radius, RadiusTable) for radius in self._radii)
        if len(set(self._radii)) > 1 and (is_table or not all(self._radii) or not self._is_reich_moore):
            raise InputError("these scattering radii by partial wave")
        count = len(self._radii)
        choices: dict[int, Sequence[Radius]] = {
            1: self._radii,
            0: [channel_radius(self.nuclide.awr * NEUTRON_MASS)] * count,
        }
        if is_table:
            choices[2] = [FM * self._target()["AP"]] * count
        for naps, radii in choices.items():
            if all(map(_has_barrier_of, self._waves.values(), radii)):
                return naps
        raise InputError("a channel radius that is neither the scattering radius nor that of ENDF-102's rule")


def _has_barrier_of(channel: Channel, radius: Radius) -> bool:
    """An s-wave's widths grow as √E at any constant radius."""
    if isinstance(radius, RadiusTable) or isinstance(channel.radius_fm, RadiusTable):
        return radius == channel.radius_fm
    return radius > 0 and (not channel.l or math.isclose(radius, channel.radius_fm, rel_tol=1e-6))
