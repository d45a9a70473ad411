"""The command that lays evaluations beside measurements."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from benchmark_suite.core.errors import InputError

from . import options as o


def check(
    files: Annotated[
        list[Path],
        Argument(metavar="FILE...", help="A TOML description, or SAMMY's CASE.inp CASE.par CASE.dat."),
    ],
    out: Annotated[Path, Option(help="Gets a folder with model.csv, a plot and a summary.")],
    ladders: Annotated[
        list[Path] | None,
        Option(
            "--ladder",
            metavar="FILE",
            help="An ENDF-6 file, a .par file or a ladder table. May be repeated. [default: the files' own levels]",
        ),
    ] = None,
    window: Annotated[
        tuple[float, float] | None, Option(metavar="LOW HIGH", help="The energy range, eV.")
    ] = None,
    data_dir: o.DataDir = None,
) -> None:
    """Show how well evaluated resonances describe measurements. No level is fitted."""
    from benchmark_suite.resonance.real.check import check_file

    (path, companions), *others = o.with_companions(files).items()
    if others or path.suffix.lower() not in (".toml", o.SAMMY_INPUT):
        raise InputError("check takes one TOML description, or one SAMMY case: CASE.inp CASE.par CASE.dat")
    options = {"window": window, "data_dir": data_dir, "companions": companions}
    for line in check_file(path, out, list(dict.fromkeys(ladders or ())), options):
        print(line)
