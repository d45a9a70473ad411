"""The conventions that docs/architecture.md states."""

import ast
import doctest
import importlib
import inspect
from collections import Counter
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]
SOURCES = sorted(
    path for package in ("benchmark_suite", "reference_impls") for path in CHECKOUT.glob(f"{package}/**/*.py")
)
PUBLIC = ("benchmark_suite", "benchmark_suite.fusion", "benchmark_suite.resonance")
WITH_EXAMPLES = [
    ".".join(path.relative_to(CHECKOUT).with_suffix("").parts)
    for path in SOURCES
    if ">>> " in path.read_text()
]


def nodes(path, kind):
    return [node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, kind)]


def test_no_class_name_is_used_twice():
    names = Counter(node.name for path in SOURCES for node in nodes(path, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_no_folder_has_more_than_a_dozen_modules():
    folders = Counter(path.parent for path in SOURCES if path.stem != "__init__")
    assert [folder for folder, count in folders.items() if count > 12] == []


@pytest.mark.parametrize("package", PUBLIC)
def test_every_public_function_and_class_has_an_example(package):
    module = importlib.import_module(package)
    public = {name: getattr(module, name) for name in module.__all__}
    defined = {
        name: item for name, item in public.items() if inspect.isclass(item) or inspect.isfunction(item)
    }
    assert [name for name, item in defined.items() if ">>> " not in (item.__doc__ or "")] == []


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_a_modules_examples_give_what_they_show(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, tried = doctest.testmod(importlib.import_module(name.removesuffix(".__init__")))
    assert (failed, bool(tried)) == (0, True)


def test_gates_examples_and_reference_fitters_import_only_public_names():
    users = ["benchmark_suite/studies", "examples", "reference_impls"]
    for path in (path for folder in users for path in CHECKOUT.glob(f"{folder}/**/*.py")):
        for node in nodes(path, ast.ImportFrom):
            if (node.module or "").startswith("benchmark_suite"):
                assert node.module in PUBLIC, path
                assert {alias.name for alias in node.names} <= set(
                    importlib.import_module(node.module).__all__
                ), path
