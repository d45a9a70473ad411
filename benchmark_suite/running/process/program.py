"""A fitter that is a command line, declared in a TOML file."""

import inspect
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from benchmark_suite.core import codec, registry
from benchmark_suite.core.declaration import Declaration
from benchmark_suite.core.domain import ReadsEstimates, WritesCases
from benchmark_suite.core.errors import Failure, InputError, Status
from benchmark_suite.files.config import Strict, read_toml, validate

PLACEHOLDER = re.compile(r"\{(\w+)\}")
BUILT_IN = {"input", "output", "here", "random"}


class Program(Strict):
    domain: str
    command: list[str] = Field(min_length=1)
    output: str = Field(pattern=r"^[\w.-]+$")
    files: list[str] = Field(default_factory=list)
    sources: list[str] | None = None
    version: str | None = None
    time_limit: float = Field(default=Declaration.time_limit, gt=0)
    hyperparameters: dict[str, int | float | str] = Field(default_factory=dict)


def load_program(path: Path) -> Callable[..., Any]:
    """The program as a fitter function, which runs it without a shell in a scratch folder."""
    program = validate(Program, read_toml(path), path)
    writer, reader = registry.able(program.domain, WritesCases), registry.able(program.domain, ReadsEstimates)
    here = path.resolve().parent
    name = program.command[0].replace("{here}", str(here))
    executable = shutil.which(here / name if "/" in name else name)
    if executable is None:
        raise InputError(f"{path}: command: {name} is not a program that can be run; is it built?")
    known = BUILT_IN | set(program.hyperparameters)
    if unknown := set(PLACEHOLDER.findall(" ".join(program.command))) - known:
        raise InputError(f"{path}: command: unknown {{{min(unknown)}}}; there are {', '.join(sorted(known))}")

    def fit(data: Any, rng: np.random.Generator, **settings: Any) -> Any:
        scratch = Path(tempfile.mkdtemp(prefix="fitgate-"), "case")
        scratch.mkdir()
        print(f"Working in {scratch}, which is kept if the fit fails")
        values = {
            **program.hyperparameters,
            **settings,
            "input": writer.write_case(data, scratch).name,
            "output": program.output,
            "here": here,
            "random": rng.integers(2**31),
        }
        if (scratch / program.output).exists():
            raise InputError(f"{path}: output: {program.output} is the name of an input file")
        arguments = [PLACEHOLDER.sub(lambda word: str(values[word[1]]), a) for a in program.command[1:]]
        if code := subprocess.run([executable, *arguments], cwd=scratch, check=False).returncode:
            cause = f"exited with status {code}" if code > 0 else f"died: {signal.strsignal(-code)}"
            raise InputError(f"{program.command[0]} {cause}; its files are in {scratch}")
        try:
            estimate = reader.read_estimate(scratch / program.output, data)
        except ValueError as error:
            raise Failure(Status.INVALID, str(error)) from None
        shutil.rmtree(scratch.parent)
        return estimate

    parameter = inspect.Parameter
    fit.__dict__["__signature__"] = inspect.Signature(
        [
            parameter(
                "data", parameter.POSITIONAL_ONLY, annotation=registry.domain(program.domain).data_type
            ),
            parameter("rng", parameter.POSITIONAL_ONLY),
            *(parameter(k, parameter.KEYWORD_ONLY, default=v) for k, v in program.hyperparameters.items()),
        ]
    )
    return Declaration(
        sources=program.sources,
        libraries=None if program.sources is None else [],
        version=program.version and codec.digest(program.version, program.command, program.output),
        files=[executable, *program.files, *([] if program.version else [path.name])],
        time_limit=program.time_limit,
    )(fit)
