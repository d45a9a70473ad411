"""The command that searches for a case that breaks a fitter."""

import secrets
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from . import options as o


def hunt(
    study: o.OneStudy,
    fitter: o.OneFitter,
    against: Annotated[
        str | None, Option(metavar="NAME", help="Also seek cases where this fitter is far better.")
    ] = None,
    budget: Annotated[float, Option(min=1, metavar="SECONDS", help="How long to search.")] = 60,
    seed: Annotated[
        int | None, Option(help="Where the search starts; its course also depends on time.")
    ] = None,
    replay: Annotated[
        str | None, Option(metavar="CASE", help="Examine and plot a case that a hunt printed.")
    ] = None,
    keep: Annotated[
        bool, Option("--keep", help="Keep the case beside the baseline, for every later gate.")
    ] = False,
    baselines: Annotated[Path | None, Option(help="Folder of baselines. [default: baselines]")] = None,
    workers: o.Workers = None,
    time_limit: Annotated[
        float | None,
        Option(help="Seconds after which a fit hangs. [default: 20 times the usual, and at least 5]"),
    ] = None,
    data_dir: o.DataDir = None,
) -> None:
    """Search a study's range for a case in which a fitter goes wrong. Exits with 1 if there is one."""
    from benchmark_suite.hunting import account, kept, search
    from benchmark_suite.judging.advice import Command
    from benchmark_suite.judging.baselines import Baselines
    from benchmark_suite.running.fitter import Fitter
    from benchmark_suite.running.queue import countdown
    from benchmark_suite.running.selection import Selection

    seed = secrets.randbelow(10**9) if seed is None else seed
    with o.work_queue(workers=workers, time_limit=time_limit) as queue:
        runner, places = queue.runner, queue.runner.run.places
        selection = Selection([study], data_dir=data_dir)
        chosen = selection.only().study
        own, *rival = (
            job.fitter for job in selection.jobs(runner, map(Fitter.of, filter(None, [fitter, against])))
        )
        quarry = search.Quarry(chosen, own, *rival)
        if replay is None:
            with countdown("Hunting", budget):
                find, cases, impossible = search.hunt(queue, quarry, budget, seed)
            unmade = f", {impossible} of which the study could not make" if impossible else ""
            print(f"Tried {cases} cases of {chosen.name}{unmade}.")
        else:
            find = search.examine_again(runner, quarry, replay, budget)
            print(*account.exhibit(runner, quarry, find, places.latest(part="case.png")), sep="\n")
    print(
        f"{own} {find.fault.kind}: {find.fault.text}"
        if find and find.fault
        else f"No fault of {own} was found."
    )
    if find is None:
        return
    print(*account.account(chosen, find.recipe), sep="\n")
    repeated = {"fitter": fitter, "against": against, "time_limit": time_limit, "data_dir": data_dir}
    command = Command(["fitgate", "hunt", study], {**repeated, "baselines": baselines, "replay": find.recipe})
    if keep:
        path = kept.kept_path(Baselines(places, places.baselines(baselines)), chosen, str(own))
        kept.keep(path, kept.KeptCase.of(chosen, find, against))
        print(f"Kept in {places.shown(path)}, for every later gate.")
    elif find.fault:
        print(
            f"To replay it: {command()}", f"To keep it for every later gate: {command(keep=True)}", sep="\n"
        )
    raise Exit(find.fault is not None)
