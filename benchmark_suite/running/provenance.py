"""Where a set of scores came from."""

import platform
import subprocess
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path

from benchmark_suite.core.errors import InputError
from benchmark_suite.core.study import Study


def git(*arguments: str, folder: Path = Path()) -> str:
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, capture_output=True, encoding="utf-8", check=False
        )
    except OSError as error:
        raise InputError(f"cannot run git in {folder}: {error.strerror}") from None
    if done.returncode:
        raise InputError(f"git: {done.stderr.strip()}")
    return done.stdout


def provenance(study: Study) -> dict[str, str]:
    return {"generator_version": str(study.dataset.version), **_environment()}


@cache
def _environment() -> dict[str, str]:
    try:
        commit = git("describe", "--always", "--dirty", "--exclude=*").strip()
    except InputError:
        commit = "none"
    return {
        "commit": commit,
        "date": datetime.now(UTC).date().isoformat(),
        "platform": f"{platform.system()} {platform.machine()}",
        "python": platform.python_version(),
        **{name: version(name) for name in ("fitgate", "numpy", "scipy", "jax")},
    }
