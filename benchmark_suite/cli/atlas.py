"""The command that fits a folder of fusion data."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from benchmark_suite.running import MEMORY_LIMIT_GB

from . import fusion_options as f
from . import options as o


def atlas(
    context: Context,
    folder: Annotated[Path, Argument(help="EXFOR entries, tables or TOML descriptions of fusion.")],
    out: Annotated[Path, Option(help="Gets atlas.csv, index.html and a page for each fit.")],
    fitter: Annotated[str | None, Option(metavar="NAME", help=o.FITTER_HELP + " [default: the best]")] = None,
    error: f.Error = None,
    seed: Annotated[int, Option(help="Seed of the fitter's random numbers.")] = 0,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    time_limit: o.TimeLimit = None,
    memory_limit: o.MemoryLimit = MEMORY_LIMIT_GB,
) -> None:
    """Fit every excitation function in a folder, into one table and a site. Refusals are listed with their reasons."""
    from benchmark_suite.files.output import OutputFolder
    from benchmark_suite.fusion.atlas import pages, survey
    from benchmark_suite.report.markup import spreadsheet
    from benchmark_suite.running.fitter import Fitter
    from benchmark_suite.running.real import RealFits

    files = survey.files_in(folder)
    site = OutputFolder(out, "fusion atlas", pages.NAMES, files)
    with o.work_queue(None, False, workers, scheduler, time_limit, memory_limit) as queue:
        fits = RealFits(queue, [Fitter.of(fitter)] if fitter else [], seed)
        ((name, fit_all),) = fits.in_domain("fusion", folder).items()
        found = survey.survey(files, fit_all, f.given(context))
    site.write({**pages.site(found, name), pages.TABLE: spreadsheet(survey.table(found)).encode()})
    counts = f"{len(found.fits)} tables fitted and {len(found.refusals)} refused, from {len(files)} files"
    print(f"{out / pages.INDEX}: {counts}")
