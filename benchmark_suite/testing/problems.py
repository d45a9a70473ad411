"""From a function under `@study`, and the test that checks it, to its studies."""

from collections.abc import Iterator, Mapping
from math import prod
from typing import Any

import numpy as np
import pytest

from benchmark_suite.core.study import Study
from benchmark_suite.files.naming import is_literal, spell_call
from benchmark_suite.files.places import Places
from benchmark_suite.problems.definition import Problem


def studies_of(
    problem: Problem, given: Mapping[str, Any], request: pytest.FixtureRequest, places: Places
) -> Iterator[Study]:
    """An argument that is not `given` is the test's parameter of that name, or else a fixture."""
    callspec = getattr(request.node, "callspec", None)
    parameters, combinations = getattr(callspec, "params", {}), list(problem.combinations())
    tests = prod(
        len(list(mark.args[1])) or 1 for mark in request.node.iter_markers("parametrize") if mark.args[1:]
    )
    for place, marked in enumerate(combinations):
        arguments = {**marked, **given}
        chosen = arguments.keys() | parameters.keys()
        for parameter in problem.parameters:
            if parameter.name not in arguments and (
                parameter.name in chosen or parameter.default is parameter.empty
            ):
                arguments[parameter.name] = request.getfixturevalue(parameter.name)
        arguments |= {
            name: value.item() for name, value in arguments.items() if isinstance(value, np.generic)
        }
        plain = {name: value for name, value in arguments.items() if name in chosen and is_literal(value)}
        label = spell_call("", plain)
        # A value that cannot be spelt may still differ from one test, or one combination, to the next.
        label += f"[{callspec.id}]" if callspec and plain.keys() != arguments.keys() else ""
        label += f"[{place}]" if marked.keys() - plain.keys() else ""
        yield problem.study(arguments, label, places.shown(problem.file), tests * len(combinations))
