"""Where a set of scores came from."""

import os
import platform
import subprocess
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path

from benchmark_suite.core.errors import InputError
from benchmark_suite.core.study import Study


def git(*arguments: str, folder: Path, env: Mapping[str, str] | None = None) -> str:
    try:
        done = subprocess.run(
            ["git", "-c", "core.quotePath=false", *arguments],
            cwd=folder,
            env={**os.environ, **(env or {})},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
    except OSError as error:
        raise InputError(f"cannot run git in {folder}: {error.strerror}") from None
    if done.returncode:
        raise InputError(f"git says of {folder}: {done.stderr.strip().removeprefix('fatal: ')}")
    return done.stdout


def commit_of(ref: str, folder: Path) -> str:
    """The commit that a branch, tag or other revision names."""
    if not ref.strip():
        raise InputError("the git ref is empty, as from a variable that is not set; give a branch or commit")
    git("rev-parse", "--git-dir", folder=folder)
    try:
        return git("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}", folder=folder).strip()
    except InputError:
        raise InputError(
            f"git knows no commit {ref!r}. Check its spelling, or in a shallow clone fetch all branches:"
            " git fetch --depth 1 origin '+refs/heads/*:refs/remotes/origin/*'"
        ) from None


def provenance(study: Study, project: Path) -> dict[str, str]:
    return {"generator_version": str(study.dataset.version), **environment(project)}


@cache
def environment(project: Path) -> dict[str, str]:
    try:
        commit = git("describe", "--always", "--dirty", "--exclude=*", folder=project).strip()
    except InputError:
        commit = "none"
    return {
        "commit": commit,
        "date": datetime.now(UTC).date().isoformat(),
        "platform": f"{platform.system()} {platform.machine()}",
        "python": platform.python_version(),
        **{name: version(name) for name in ("fitgate", "numpy", "scipy")},
    }
