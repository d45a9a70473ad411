"""The `fitgate` command: arguments in, calls out. Commands import lazily, so that `--help` is quick."""

import sys
import traceback

import typer

from benchmark_suite.core.errors import InputError

from . import atlas, check, exchange, hunt, real, report, show, studies, tune, validate

app = typer.Typer(
    help="Synthetic experiments with a known truth, and a regression gate for their fitters.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command("list")(studies.list_all)
app.command()(studies.run)
app.command()(studies.compare)
app.command()(show.show)
app.command()(hunt.hunt)
app.command()(tune.tune)
app.command()(report.report)
app.command()(report.rescore)
app.command()(real.fit)
app.command()(check.check)
app.command()(validate.validate)
app.command()(atlas.atlas)
app.command()(exchange.export)
app.command()(exchange.score)


def main() -> None:
    try:
        app()
    except (InputError, OSError) as error:
        print(f"fitgate: {error}", file=sys.stderr)
        sys.exit(2)
    except Exception:
        traceback.print_exc()
        sys.exit(3)  # 1 would pass for a verdict
