"""A fitter that has been renamed is still compared with what it was."""

import ast
import glob
from dataclasses import replace
from pathlib import Path

from benchmark_suite.core.errors import InputError, MissingFitter
from benchmark_suite.files.naming import module_of
from benchmark_suite.running.fitter import Fitter
from benchmark_suite.running.fitting import Fitting
from benchmark_suite.running.process.tree import CodeTree


def succeeds(fitting: Fitting, fitter: Fitter, name: str) -> bool:
    """Whether `name`, with the same hyperparameters, leads nowhere any more, or to the fitter's own function."""
    if name.partition("(")[2] != str(fitter).partition("(")[2]:
        return False
    places, file = fitting.run.places, name.partition(":")[0].replace(".", "/").lstrip("/") + ".py"
    # A test's module is found only from its own folder, which may be any in the project.
    elsewhere = [
        path for depth in range(1, 4) for path in places.home.glob("[!.]*/" * depth + glob.escape(file))
    ]
    for folder in dict.fromkeys([fitter.folder, *(module_of(path)[0] for path in elsewhere)]):
        try:
            former = replace(Fitter.of(name, places), folder=folder)
            return fitting.describe(former).defined_as == fitting.describe(fitter).defined_as
        except MissingFitter:
            continue
        except InputError:
            return False
    return True


def former_self(fitting: Fitting, fitter: Fitter, tree: CodeTree) -> Fitter:
    """The fitter in an earlier tree: under its own name, or as the one fitter that has left its module since."""
    earlier = replace(fitter, tree=tree)
    try:
        fitting.describe(earlier)
    except MissingFitter as error:
        file = fitting.describe(fitter).file
        gone = _fitters_in(tree.moved(file)) - _fitters_in(file) if file else set()
        if len(gone) != 1:
            raise MissingFitter(f"{fitter.name} is not there at {tree.label}: {error}") from None
        target = f"{fitter.target.rpartition(':')[0]}:{gone.pop()}"
        return replace(earlier, name=target, target=target, domains=())
    return earlier


def _fitters_in(file: Path) -> set[str]:
    """The public functions of two positional arguments."""
    if not file.exists():
        return set()
    functions = [node for node in ast.parse(file.read_bytes()).body if isinstance(node, ast.FunctionDef)]
    required = {f.name: len(f.args.posonlyargs) + len(f.args.args) - len(f.args.defaults) for f in functions}
    return {name for name, count in required.items() if count == 2 and not name.startswith("_")}
