"""A case as files: a TOML description with SAMMY's twenty and .idc files."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmark_suite.resonance.data import Measurement, ResonanceData, ResonanceEstimate
from benchmark_suite.resonance.files.ladders import write_ladder
from benchmark_suite.resonance.files.points import write_idc, write_twenty
from benchmark_suite.resonance.physics.resolution.tabulated import TabulatedResolution

from .resolutions import SHAPES

# Programs that read a plain case need not know of these, which are written only where they are not the defaults.
_OPTIONAL = {
    *("fission_channels", "abundance", "name", "formalism", "groups"),
    *("further_widths", "sequence", "tail", "tail_share", "shift", "moderator_power"),
}


def write_case(data: ResonanceData, folder: Path) -> Path:
    """Returns the description, from which `read_description` rebuilds the data to 13 digits, and known levels to 9."""
    folder.mkdir(parents=True, exist_ok=True)
    keys = [f"nuclide-{place}" for place in range(len(data.nuclides))] if data.others else []
    tables = [
        *_sample(data, keys, folder),
        _table("[allowances]", _values(data.allowances) | {"calibration": None}),
    ]
    if calibration := data.allowances.calibration:
        tables.append(
            _table("[allowances.calibration]", {_literal(name): each for name, each in calibration.items()})
        )
    for number, measurement in enumerate(data.measurements, 1):
        tables += _measurement(measurement, f"{measurement.setup.kind}-{number}", keys, folder)
    path = folder / f"{folder.name}.toml"
    path.write_text("\n".join(tables).lstrip(), encoding="utf-8")
    return path


def _sample(data: ResonanceData, keys: list[str], folder: Path) -> Iterator[str]:
    """The top of the file. A mixture's nuclides have `keys`."""
    top: dict[str, Any] = {"domain": "resonance", "window": data.window}
    if keys:
        yield _table(
            "",
            top
            | {"composition": {key: each.abundance for key, each in zip(keys, data.nuclides, strict=True)}},
        )
    for place, nuclide in enumerate(data.nuclides):
        known = {}
        if data.known is not None and (own := data.known.nuclide == place).any():
            known = {"known": f"known-{place}.csv"}
            write_ladder(ResonanceEstimate(data.known[own].of_nuclide(0)), folder / known["known"])
        if keys:
            yield _table(f"[nuclides.{keys[place]}]", _values(replace(nuclide, abundance=1.0)) | known)
        else:
            yield from (_table("", top | known), _table("[nuclide]", _values(nuclide)))
        title = f"[[nuclides.{keys[place]}.spin_group]]" if keys else "[[spin_group]]"
        yield from (
            _table(title, _values(group) | {"nuclide": None})
            for group in data.averages
            if group.nuclide == place
        )


def _measurement(measurement: Measurement, stem: str, keys: list[str], folder: Path) -> list[str]:
    setup, resolution = measurement.setup, _values(measurement.setup.resolution)
    twenty, idc = f"{stem}.twenty", f"{stem}.idc" if measurement.covariance.systematic.size else None
    write_twenty(measurement, folder / twenty)
    if idc:
        write_idc(measurement, folder / idc)
    if isinstance(setup.resolution, TabulatedResolution):
        rows = np.transpose([resolution.pop(column) for column in ("energy", "delay", "density")])
        resolution["file"] = f"{stem}-resolution.csv"
        np.savetxt(
            folder / resolution["file"], rows, "%.12e", ",", header="energy_eV,delay_ns,density", comments=""
        )
    entry = vars(setup) | {
        "energy": None,
        "file": twenty,
        "covariance": idc,
        "resolution": stem,
        "abundances": None,
    }
    entry |= {
        "thickness": setup.thickness or None,
        "composition": dict(zip(keys, setup.abundances, strict=False)) or None,
    }
    return [
        _table("[[measurement]]", entry),
        _table(f"[resolution.{SHAPES[type(setup.resolution)]}.{stem}]", resolution),
    ]


def _values(record: Any) -> dict[str, Any]:
    values = ((field, getattr(record, field.name)) for field in fields(record))
    return {
        field.name: value for field, value in values if field.name not in _OPTIONAL or value != field.default
    }


def _table(title: str, values: Mapping[str, Any]) -> str:
    return "".join(f"{line}\n" for line in [title, *_pairs(values)])


def _pairs(values: Mapping[str, Any]) -> list[str]:
    return [f"{key} = {_literal(value)}" for key, value in values.items() if value is not None]


def _literal(value: Any) -> str:
    """JSON's numbers, strings and booleans are also TOML's."""
    if is_dataclass(value) or isinstance(value, dict):
        return f"{{ {', '.join(_pairs(value if isinstance(value, dict) else _values(value)))} }}"
    if isinstance(value, tuple):
        return f"[{', '.join(map(_literal, value))}]"
    return json.dumps(value, ensure_ascii=False)
