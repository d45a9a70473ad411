"""The reference fitters vouch for their stored fits, so their declarations must be complete."""

import ast
import importlib
import sys
from pathlib import Path

import pytest

from benchmark_suite.core import registry

TARGETS = [target for targets in registry.fitters().values() for target in targets.values()]


def imports(file, package):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield importlib.util.resolve_name("." * node.level + (node.module or ""), package)


@pytest.mark.parametrize("target", TARGETS)
def test_a_reference_fitter_declares_all_that_it_imports(target, checkout):
    name, _, function = target.partition(":")
    module = importlib.import_module(name)
    declaration, home = getattr(module, function).declaration, Path(module.__file__)
    assert declaration.version is None
    sources = [home, *((home.parent / source).resolve() for source in declaration.sources)]
    files = {file for source in sources for file in (source.rglob("*.py") if source.is_dir() else [source])}
    for file in files:
        for imported in imports(file, ".".join(file.parent.relative_to(checkout).parts)):
            top = imported.partition(".")[0]
            if top == "reference_impls":
                assert Path(importlib.util.find_spec(imported).origin) in files, imported
            elif top == "benchmark_suite":
                assert imported in (top, f"{top}.fusion", f"{top}.resonance"), "not a public module"
            else:
                assert top in {*declaration.libraries, *sys.stdlib_module_names}
