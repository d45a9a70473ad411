"""Commands on saved scores."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import options as o


def report(
    folder: Annotated[
        Path | None,
        Argument(help="Holds scores/, as --save writes it, and gets the report. [default: reports]"),
    ] = None,
    baselines: Annotated[Path | None, Option(help="The baselines whose git history is shown.")] = None,
    store: o.Store = None,
) -> None:
    """Build the published report from saved scores."""
    from benchmark_suite.report.published import publish

    with o.work_queue(store) as queue:
        places = queue.runner.run.places
        publish(places.published(folder), places.baselines(baselines), queue)
    print(f"Report: {places.shown(places.published(folder) / 'index.html')}")


def rescore(
    folder: Annotated[Path, Argument(help="What `fitgate run --save --keep-estimates` wrote.")],
) -> None:
    """Score kept estimates again with today's metrics, without fitting."""
    from benchmark_suite.core.errors import InputError
    from benchmark_suite.report.archive import Archive

    with o.work_queue() as queue:
        results = list(Archive(folder, queue).rescore())
    if not results:
        raise InputError(
            f"{folder} holds no estimates; `fitgate run --save {folder} --keep-estimates` keeps them"
        )
    o.print_results(results, json=False)
