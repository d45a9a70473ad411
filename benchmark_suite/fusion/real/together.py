"""Several data sets of one system as one table."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from benchmark_suite.core.errors import InputError
from benchmark_suite.fusion.data import Calibration, FusionData
from benchmark_suite.fusion.files.reading import ExcitationFunction, Product

# For a set that states none: the median normalisation error of EXFOR's fusion tables that do, and the spread of
# their beam energies' calibrations, with what is lost in a target.
NORMALISATION, RELATIVE_OFFSET = 0.1, 0.004
MAX_SETS = 20  # twice as many as any system has
LONGEST_NAME = 80
FISSILE = 82  # the compound nucleus's charge from which its residues do not stand for all fusion


def joined(tables: Sequence[ExcitationFunction]) -> list[ExcitationFunction]:
    """A table for each system and quantity. Unnamed tables join the only system named."""
    systems = {frozenset(table.provenance.system) for table in tables if table.provenance.system}
    groups: dict[object, list[ExcitationFunction]] = {}
    for table in tables:
        system = table.provenance.system
        if not system and len(systems) > 1:
            raise InputError(
                f"{table.provenance}: which of the systems is it? Name it in a title or the file's name"
            )
        key = frozenset(system) if system else next(iter(systems), None)
        groups.setdefault((key, _quantity(table)), []).append(table)
    results = [group[0] if len(group) == 1 else _join(group) for group in groups.values()]
    if len({table.name.casefold() for table in results}) < len(results):
        raise InputError("files of different systems have one name, and would overwrite each other's folder")
    return results


def _quantity(table: ExcitationFunction) -> Product:
    product, system = table.provenance.product, table.provenance.system
    fissile = system and system.compound.charge >= FISSILE
    return Product.FUSION if product is Product.RESIDUES and not fissile else product


def _join(tables: Sequence[ExcitationFunction]) -> ExcitationFunction:
    first = tables[0]
    system = next(filter(None, (table.provenance.system for table in tables)), None)
    name = str(system or "+".join(table.name for table in tables))[:LONGEST_NAME]
    if system and (quantity := _quantity(first)) is not Product.FUSION:
        name += f"-{quantity.name.lower().replace('_', '-')}"
    if len(tables) > MAX_SETS:
        raise InputError(f"{name}: {len(tables)} data sets are more than the limit of {MAX_SETS}")
    calibrations, notes = [], []
    for number, table in enumerate(tables, 1):
        (stated,) = table.data.calibrations
        offset = stated.energy_offset or RELATIVE_OFFSET * table.data.energy.mean()
        calibrations.append(Calibration(stated.normalisation or NORMALISATION, offset))
        errors = (
            f"normalisation ±{100 * calibrations[-1].normalisation:.3g}%, energy offset ±{offset:.2g} MeV"
        )
        notes += [
            f"data set {number} is {table.provenance}: {errors}",
            *(f"  {note}" for note in (*table.notes, *table.cautions)),
        ]
    try:
        data = _merged([table.data for table in tables], calibrations)
    except ValueError as fault:
        raise InputError(f"{name}: {fault}") from None
    return ExcitationFunction(name, data, replace(first.provenance, system=system), notes)


def _merged(sets: Sequence[FusionData], calibrations: Sequence[Calibration]) -> FusionData:
    """All points in the order of their energies, each with the number of its set."""
    names = ("energy", "cross_section", "uncertainty", "energy_uncertainty")
    columns: dict[str, Any] = {name: np.concatenate([getattr(data, name) for data in sets]) for name in names}
    columns["data_set"] = np.repeat(np.arange(len(sets)), [len(data.energy) for data in sets])
    order = columns["energy"].argsort(kind="stable")
    return FusionData(
        **{name: values[order] for name, values in columns.items()},
        calibrations=tuple(calibrations),
        quasi_elastic=sets[0].quasi_elastic,
        partial=any(data.partial for data in sets),
    )
