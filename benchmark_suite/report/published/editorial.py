"""What a report says that no score can: `report.toml`."""

from pathlib import Path

from pydantic import Field

from benchmark_suite.files.config import Strict, read_toml, validate


class Advice(Strict):
    task: str
    fitter: str
    why: str


class FamilyTable(Strict):
    """Studies of one kind, by globs. A `headline` family is one that no fitter was tuned to."""

    name: str
    studies: list[str]
    about: str = ""
    headline: bool = False


class RealFit(Strict):
    """`folder` is what `fitgate fit` wrote, relative to the report. `more` captions further figures in it."""

    folder: Path
    caption: str
    section: str = "Fits of real measurements"
    more: dict[str, str] = Field(default_factory=dict)


class LinkTable(Strict):
    title: str
    address: str = Field(pattern=r"^[\w./#-]+$")  # relative, so that nothing leaves the site
    text: str = ""


class Editorial(Strict):
    title: str = "fitgate benchmark"
    introduction: list[str] = Field(default_factory=list)
    cautions: list[str] = Field(default_factory=list)
    advice: list[Advice] = Field(default_factory=list)
    family: list[FamilyTable] = Field(default_factory=list)
    fitters: dict[str, str] = Field(default_factory=dict)  # for the glossary, as are the words
    words: dict[str, str] = Field(default_factory=dict)
    validation: list[str] = Field(default_factory=list)  # studies that check a sweep's choice
    real: list[RealFit] = Field(default_factory=list)
    link: list[LinkTable] = Field(default_factory=list)
    credits: list[str] = Field(default_factory=list)

    @classmethod
    def read(cls, path: Path) -> "Editorial":
        return validate(cls, read_toml(path) if path.exists() else {}, path)
