"""Cross sections of ENDF-6 files against NJOY's: real evaluations, and a file made for each option."""

from pathlib import Path

import numpy as np
import pytest

from benchmark_suite import InputError
from benchmark_suite.resonance import Channel, read_evaluation
from benchmarks.njoy import ROOM, reconstruct

FILES = Path(__file__).parent / "evaluations"
REAL = "Al27 Cl35 Cu63 Mo95 Sr88 Ta181 Tm168 U235 U238 U241"
LIMITS = {0.0: 2e-4, ROOM: 5e-3}  # of the error over σ + 1 mb, at 99% of the nodes
IRON, URANIUM, SODIUM = (26056, 55.454), (92235, 233.025), (11023, 22.792)


def worst(evaluation, table, temperature):
    sigma = evaluation.cross_sections(table[0], temperature)
    errors = np.abs([sigma.elastic, sigma.capture, sigma.fission] - table[1:]) / (np.abs(table[1:]) + 1e-3)
    return np.quantile(errors, 0.99, axis=1).max()


def rows(heading, *numbers):
    """A LIST record from its first four fields and its rows, each of which is filled to whole lines."""
    flat = [x for row in numbers for x in (*row, *[0.0] * (-len(row) % 6))]
    return [(*heading, len(flat), len(numbers)), *np.reshape(flat, (-1, 6)).tolist()]


def levels(seed, top, spins, width, *further):
    """Rows of ER, AJ, GN, GG and further widths of either sign, with a bound level and one beyond the top."""
    rng = np.random.default_rng(seed)
    energy = np.r_[-0.1 * top, np.sort(rng.uniform(0, top, 8)), 1.1 * top]
    neutron = width * np.sqrt(np.abs(energy) / top) * rng.chisquare(1, 10)
    others = [size * rng.normal(size=10) for size in further]
    return np.transpose(
        [energy, rng.choice(spins, 10), neutron, np.full(10, width / 20 + 0.03), *others]
    ).tolist()


def by_wave(awr, limits, lrf, spin, waves, naps=1, radii=None, apl=0.0):
    """A range of LRF = 1, 2 or 3. `radii` is an interpolation law with pairs of an energy and AP."""
    records = [(*limits, 1, lrf, int(bool(radii)), naps)]
    if radii:
        records += [(0.0, 0.0, 0, 0, 1, 3), (3, radii[0]), radii[1]]
    records.append((spin, 0.6, 0, 0, len(waves), 0))
    for l, wave in enumerate(waves):
        if lrf < 3:
            wave = [[e, j, gn + gg + sum(np.abs(gf)), gn, gg, sum(np.abs(gf))] for e, j, gn, gg, *gf in wave]
        records += rows((awr, apl * l, l, 0), *wave)
    return records


def limited(nuclide, top, spin, groups, exit_pair=None, shift=0.0):
    """A range of LRF = 7. A group is its J, its channels (pair, l, spin, boundary) and its levels' scales."""
    za, awr = nuclide
    pairs = [
        (0.0, awr + 1, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 102.0, 0.0, 0.0),
        (1.0, awr, 0.0, za // 1000, 0.5, spin, 0.0, 1.0, shift, 2.0, 0.0, 1.0),
        *([exit_pair] if exit_pair else []),
    ]
    records = [(1e-5, top, 1, 7, 0, 1), (0.0, 0.0, 0, 3, len(groups), 0)]
    records += [
        (0.0, 0.0, len(pairs), 0, 12 * len(pairs), 2 * len(pairs)),
        *np.reshape(pairs, (-1, 6)).tolist(),
    ]
    for seed, (j, channels, scales) in enumerate(groups):
        records += rows((j, 0.0, 0, 0), (1.0, 0.0, 0.0, 0.0, 0.0, 0.0), *((*c, 0.5, 0.6) for c in channels))
        own = [[e, gg, gn, *more] for e, _, gn, gg, *more in levels(seed, top, [j], *scales)]
        records += rows((0.0, 0.0, 0, len(own)), *own)
    return records


def tape(nuclide, isotopes, reactions=()):
    """A whole file with an empty File 3. An isotope is its ZA, its abundance and its ranges."""
    za, awr = nuclide
    resonances = [(za, awr, 0, 0, len(isotopes), 0)]
    for own, abundance, *ranges in isotopes:
        resonances += [
            (own, abundance, 0, 0, len(ranges), 0),
            *(record for each in ranges for record in each),
        ]
    sections = {(2, 151): resonances}
    for mt, q in sorted([(1, 0.0), (2, 0.0), (102, 0.0), *reactions]):
        start = max(1e-5, -q * (awr + 1) / awr)
        sections[3, mt] = [(za, awr, 0, 0, 0, 0), (q, q, 0, 0, 1, 2), (2, 2), (start, 0.0, 2e7, 0.0)]
    sections = {
        (1, 452): [(za, awr, 0, 1, 0, 0), (0.0, 0.0, 0, 0, 1, 0), (2.4,)]
    } | sections  # BROADR needs ν
    index = [("", "", *section, 9999, 0) for section in [(1, 451), *sections]]
    heading = [
        (za, awr, 1, 0, 0, 0),
        (0.0, 0.0, 0, 0, 0, 6),
        (1.0, 2e7, 0, 0, 10, 8),
        (0.0, 0.0, 0, 0, 5, len(sections) + 1),
    ]
    sections = {(1, 451): [*heading, *[()] * 5, *index]} | sections

    def line(record, control):
        fields = (f"{x:11.4e}" if isinstance(x, float) else f"{x:>11}" for x in record)
        return f"{''.join(fields):66}{control}\n"

    text = line((), "   1 0  0")
    for file in 1, 2, 3:
        for (mf, mt), records in sections.items():
            if mf == file:
                text += "".join(line(each, f"9999{mf:2}{mt:3}") for each in records) + line(
                    (), f"9999{mf:2}  0"
                )
        text += line((), "9999 0  0")
    return text + line((), "   0 0  0") + line((), "  -1 0  0")


def single(nuclide, *ranges, reactions=()):
    return tape(nuclide, [(nuclide[0], 1.0, *ranges)], reactions)


def made_files():
    fissile = [levels(0, 50, [3, 4], 0.01, 0.1, 0.05)]
    spd = [levels(1, 2e5, [1, 2], 800), levels(2, 2e5, [0, 1, 2, 3], 200), levels(3, 2e5, [1, 2, 3, 4], 20)]
    signed = [spd[0], levels(2, 2e5, [0, 1, -1, 2, -2, 3], 200)]
    iron = [levels(4, 2e5, [0.5], 800), levels(5, 2e5, [0.5, 1.5], 50)]
    wide, fission = (1e-5, 2e5), [(18, 0.0)]
    for name, lrf in ("slbw", 1), ("mlbw", 2), ("reich-moore", 3):
        yield (
            f"{name} fissile",
            single(URANIUM, by_wave(URANIUM[1], (1e-5, 50.0), lrf, 3.5, fissile), reactions=fission),
        )
        for naps in 0, 1:
            yield (
                f"{name} three waves naps {naps}",
                single(SODIUM, by_wave(SODIUM[1], wide, lrf, 1.5, spd, naps)),
            )
    for law in 1, 2, 3, 4, 5:
        radii = law, (1e-5, 0.7, 5e4, 0.6, 2e5, 0.45)
        yield f"radius by energy law {law}", single(IRON, by_wave(IRON[1], wide, 2, 0.0, iron, 0, radii))
    yield "radius by wave", single(IRON, by_wave(IRON[1], wide, 3, 0.0, iron, apl=0.4))
    yield "channel spins", single(SODIUM, by_wave(SODIUM[1], wide, 3, 1.5, signed))
    ranges = [by_wave(IRON[1], limits, lrf, 0.0, iron) for limits, lrf in (((10.0, 7e4), 3), ((7e4, 2e5), 2))]
    yield "two formalisms", single(IRON, *ranges)
    first = 26056, 0.7, by_wave(IRON[1], wide, 2, 0.0, iron)
    second = 26057, 0.3, by_wave(56.446, (1e-5, 1e5), 2, 0.5, [levels(6, 1e5, [0, 1], 300)])
    yield "two isotopes", tape((26000, 55.75), [first, second])
    groups = [(1.0, [(2, 0, 1, 0), (2, 2, 1, 0)], (800, 30)), (2.0, [(2, 1, 1, 0), (2, 1, 2, 0)], (100, 100))]
    yield "two entrance channels", single(SODIUM, limited(SODIUM, 2e5, 1.5, groups))
    pair = 1.0, SODIUM[1], 0.0, 11.0, 0.5, 2.5, -8e4, 1.0, 0.0, 51.0, 0.0, 1.0
    groups = [(2.0, [(2, 0, 2, 0), (3, 0, 2, 0)], (800, 300)), (3.0, [(2, 1, 2, 0), (3, 1, 2, 0)], (100, 30))]
    yield (
        "inelastic",
        single(SODIUM, limited(SODIUM, 2e5, 1.5, groups, pair), reactions=[(4, -8e4), (51, -8e4)]),
    )
    pair = 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 18.0, 0.0, 0.0
    groups = [(j, [(2, 0, j, 0), *[(3, 0, 0, 0)] * 3], (0.01, 0.1, 0.05, 0.02)) for j in (3.0, 4.0)]
    yield (
        "three fission channels",
        single(URANIUM, limited(URANIUM, 50.0, 3.5, groups, pair), reactions=fission),
    )
    groups = [(1.5, [(2, 1, 0.5, -1)], (3000,)), (0.5, [(2, 0, 0.5, 0)], (800,))]
    yield "level shift", single(IRON, limited(IRON, 2e5, 0.0, groups, shift=1.0))


MADE = dict(made_files())


@pytest.mark.parametrize("name", REAL.split())
def test_a_real_evaluation_has_njoys_cross_sections(reference_data, name):
    (path,) = (reference_data / "endf").glob(f"{name}-*.endf")
    evaluation, table = read_evaluation(path), np.loadtxt(path.with_suffix(".csv"), delimiter=",", skiprows=1)
    for temperature, limit in LIMITS.items():
        assert worst(evaluation, table[table[:, 0] == temperature, 1:].T, temperature) < limit


@pytest.mark.parametrize("name", [*MADE, "two-ranges", "p-first", "ap-zero", "unassigned-spins", "shf"])
def test_an_option_of_the_format_gives_njoys_cross_sections(program, saved, name):
    program("njoy")
    path = saved("made.endf", MADE[name]) if name in MADE else FILES / f"{name}.endf"
    evaluation = read_evaluation(path)
    cold, hot, _ = reconstruct(path, evaluation.limits[1], tolerance=5e-4)
    assert worst(evaluation, cold, 0.0) < LIMITS[0.0]
    assert worst(evaluation, hot, ROOM) < LIMITS[ROOM]


@pytest.mark.parametrize(("lrf", "naps"), [(2, 1), (2, 2), (3, 1), (3, 2)])
def test_a_table_of_radii_sets_the_phase_and_with_naps_1_the_penetrability(saved, lrf, naps):
    """NJOY is no oracle here: it refuses LRF = 3, and takes P(E) and P(Er) at different radii."""
    waves, limits = [levels(4, 2e5, [0.5], 800), levels(5, 2e5, [0.5, 1.5], 50)], (1e-5, 2e5)
    flat = by_wave(IRON[1], limits, lrf, 0.0, waves, naps, (2, (1e-5, 0.9, 1.0, 0.9, 2e5, 0.9)))
    groups = read_evaluation(saved("flat.endf", single(IRON, flat))).ranges[0].groups
    at = np.array([1e5])
    for channel in (group.channels[0] for group in groups):
        same = Channel(l=channel.l, radius_fm=9.0 if naps == 1 else 6.0, scattering_radius_fm=9.0)
        assert channel.phase(IRON[1], at) == pytest.approx(same.phase(IRON[1], at))
        assert channel.barrier(IRON[1], at).penetrability == pytest.approx(
            same.barrier(IRON[1], at).penetrability
        )


def test_brunes_parameters_are_not_taken_for_a_level_shift(saved):
    brune = limited(IRON, 2e5, 0.0, [(1.5, [(2, 1, 0.5, -1)], (3000,))], shift=2.0)
    with pytest.raises(InputError, match=r"\(SHF = 2\) are not implemented"):
        read_evaluation(saved("brune.endf", single(IRON, brune)))
