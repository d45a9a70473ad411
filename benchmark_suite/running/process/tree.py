"""Which copy of a project's code a fit process imports: the working tree, or a git commit's."""

import os
import subprocess
import sys
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import benchmark_suite
from benchmark_suite.core.errors import InputError, MissingFitter
from benchmark_suite.files.places import Places
from benchmark_suite.store.provenance import commit_of, git


@dataclass(frozen=True)
class CodeTree:
    """`folder` holds what `repository` held at the commit that `label` names, or is the repository itself."""

    label: str
    repository: Path
    folder: Path

    @classmethod
    def working(cls, places: Places) -> "CodeTree":
        repository = Path(git("rev-parse", "--show-toplevel", folder=places.home).strip())
        return cls("the working tree", repository, repository)

    @classmethod
    def at(cls, ref: str, places: Places, scratch: Path) -> "CodeTree":
        commit_of(ref, places.home)
        repository = cls.working(places).repository
        return cls(ref, repository, scratch / repository.name)

    def check_out(self, start: Path, build: str | None) -> None:
        """Fill the folder, leaving the repository untouched, and run `build` in a shell at the starting place."""
        index = {"GIT_INDEX_FILE": f"{self.folder}.index"}
        git("read-tree", commit_of(self.label, self.repository), folder=self.repository, env=index)
        git("checkout-index", "--all", f"--prefix={self.folder}/", folder=self.repository, env=index)
        start = self.moved(start)
        start.mkdir(parents=True, exist_ok=True)
        if build:
            done = subprocess.run(
                build, shell=True, cwd=start, capture_output=True, errors="replace", check=False
            )
            if done.returncode:
                raise InputError(f"{build!r} failed at {self.label}:\n{(done.stdout + done.stderr)[-2000:]}")

    def moved(self, path: Path) -> Path:
        """The counterpart of a path of the working tree. Any other path stays."""
        return self.folder / path.resolve().relative_to(self.repository) if self._is_project(path) else path

    def enter(self, module: str | None) -> None:
        """Make this process, and those that it starts, use the tree's code, above all for `module`."""
        for variable, value in os.environ.items():
            if str(self.repository) in value:
                entries = (
                    self.moved(Path(entry)) if entry.startswith("/") else entry
                    for entry in value.split(os.pathsep)
                )
                os.environ[variable] = os.pathsep.join(map(str, entries))
        # `pip install .` leaves a copy outside the tree, and an editable install points past it.
        own = [str(self.moved(Path(entry))) for entry in sys.path if self._is_project(Path(entry))]
        own = list(dict.fromkeys([*own, *map(str, self._import_roots())]))
        sys.path[:] = [*own, *(entry for entry in sys.path if not self._is_project(Path(entry)))]
        os.environ["PYTHONPATH"] = os.pathsep.join([*own, *filter(None, [os.environ.get("PYTHONPATH")])])
        # In fitgate's own repository, the physics that a fitter imports is part of its code.
        benchmark_suite.__path__.insert(0, str(self.moved(Path(benchmark_suite.__path__[0]))))
        os.chdir(self.moved(Path.cwd()))
        if module:
            self._require(module.partition(".")[0])

    def check_imports(self) -> None:
        """Code of the working tree on both sides would make any change look harmless."""
        for name, module in list(sys.modules.items()):
            file = vars(module).get("__file__") if hasattr(module, "__dict__") else None
            if not isinstance(file, str) or not file.startswith(f"{self.repository}/"):
                continue
            if name.partition(".")[0] != benchmark_suite.__name__ and self.moved(Path(file)) != Path(file):
                raise InputError(
                    f"the fitter at {self.label} imported {file} from the working tree;"
                    " put the folder that holds its package on PYTHONPATH"
                )

    def _is_project(self, path: Path) -> bool:
        """An environment may lie inside the repository."""
        path, environment = path.resolve(), Path(sys.prefix).resolve()
        installed = path.is_relative_to(environment) and environment.is_relative_to(self.repository)
        return path.is_relative_to(self.repository) and not installed and "site-packages" not in path.parts

    def _import_roots(self) -> list[Path]:
        """Where the tree's projects keep their packages, by convention."""
        marks = (f"{'[!.]*/' * depth}{name}" for depth in range(3) for name in ("pyproject.toml", "setup.py"))
        projects = [self.folder, *sorted(file.parent for mark in marks for file in self.folder.glob(mark))]
        return [root for project in projects for root in (project / "src", project) if root.is_dir()]

    def _require(self, package: str) -> None:
        """The fitter's own package must be the tree's, wherever in it that lies."""
        spec = find_spec(package)
        places = (
            [Path(p) for p in (spec.submodule_search_locations or [spec.origin or ""]) if p] if spec else []
        )
        if any(place.is_relative_to(self.folder) and "site-packages" not in place.parts for place in places):
            return
        for depth in range(4):
            for name in (f"{package}/__init__.py", f"{package}.py"):
                for file in sorted(self.folder.glob("[!.]*/" * depth + name)):
                    if not {"build", "site-packages"} & set(file.relative_to(self.folder).parts):
                        sys.path.insert(0, str(file.parents[name.count("/")]))
                        return
        raise MissingFitter(f"{package} is no part of the repository {self.repository}")
