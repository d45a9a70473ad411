"""What a user may say of a fusion file, in each command that reads one."""

from typing import Annotated, Any

from typer import Context, Option

Lab = Annotated[
    tuple[float, float] | None,
    Option(metavar="PROJECTILE TARGET", help="Fusion: energies are in the laboratory; give the masses."),
]
Frame = Annotated[str | None, Option(metavar="cm|lab", help="Fusion: the frame, whatever the file says.")]
Barns = Annotated[bool, Option("--barns", help="Fusion: cross sections are in barns.")]
Unit = Annotated[
    str | None, Option(metavar="b|mb|ub|...", help="Fusion: the unit of σ, whatever the file says.")
]
EnergyUnit = Annotated[
    str | None, Option(metavar="MeV|MeV/u|...", help="Fusion: the unit of energy, whatever the file says.")
]
Percent = Annotated[bool, Option("--percent", help="Fusion: errors are in percent.")]
Error = Annotated[float | None, Option(help="Fusion: the percent error of points that have none.")]
Normalisation = Annotated[float | None, Option(help="Fusion: the percent error that all points share.")]
System = Annotated[str | None, Option(metavar="16O+208Pb", help="Fusion: the projectile and the target.")]
Angle = Annotated[
    float | None,
    Option(help="Fusion: the table has quasi-elastic ratios at this angle (degrees, centre of mass)."),
]
Subentry = Annotated[str | None, Option(metavar="NUMBER", help="Fusion: only this table of an EXFOR entry.")]
AsGiven = Annotated[
    bool, Option("--as-given", help="Fusion: do not check against physics, nor leave out where σ stalls.")
]
NAMES = (
    *("lab", "frame", "barns", "unit", "energy_unit", "percent", "error", "normalisation"),
    *("system", "angle", "subentry", "as_given"),
)


def given(context: Context) -> dict[str, Any]:
    """Those of a command's fusion options that the user gave."""
    values = {name: context.params.get(name) for name in NAMES}
    return {name: value for name, value in values.items() if value not in (None, ()) and value is not False}
