"""A case as files: a TOML description with SAMMY's twenty and .idc files."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from benchmark_suite.resonance.data import ResonanceData
from benchmark_suite.resonance.physics.resolution import OrrResolution

from .points import write_idc, write_twenty


def write_case(data: ResonanceData, folder: Path) -> Path:
    """Returns the description, from which `read_description` rebuilds the data to 13 digits."""
    folder.mkdir(parents=True, exist_ok=True)
    tables = [
        _table("", {"domain": "resonance", "window": data.window}),
        _table("[nuclide]", asdict(data.nuclide)),
        *(_table("[[spin_group]]", asdict(group)) for group in data.averages),
        _table("[allowances]", asdict(data.allowances)),
    ]
    for number, measurement in enumerate(data.measurements, 1):
        setup, stem = measurement.setup, f"{measurement.setup.kind}-{number}"
        twenty, idc = f"{stem}.twenty", f"{stem}.idc" if measurement.covariance.systematic.size else None
        write_twenty(measurement, folder / twenty)
        if idc:
            write_idc(measurement, folder / idc)
        entry = asdict(setup) | {"energy": None, "file": twenty, "covariance": idc, "resolution": stem}
        shape = "orr" if isinstance(setup.resolution, OrrResolution) else "gaussian"
        tables += [
            _table("[[measurement]]", entry),
            _table(f"[resolution.{shape}.{stem}]", asdict(setup.resolution)),
        ]
    path = folder / f"{folder.name}.toml"
    path.write_text("\n".join(tables).lstrip(), encoding="utf-8")
    return path


def _table(title: str, values: Mapping[str, Any]) -> str:
    return "".join(f"{line}\n" for line in [title, *_pairs(values)])


def _pairs(values: Mapping[str, Any]) -> list[str]:
    """JSON's numbers, strings, booleans and lists are also TOML's."""
    return [
        f"{key} = "
        + (
            f"{{ {', '.join(_pairs(value))} }}"
            if isinstance(value, dict)
            else json.dumps(value, ensure_ascii=False)
        )
        for key, value in values.items()
        if value is not None
    ]
