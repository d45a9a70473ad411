"""A fitter as users name it: `gp`, `my_package:fit`, `my_program.toml`, `aris(delta_chi2=9)`."""

import ast
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from . import registry
from .errors import InputError


@dataclass(frozen=True)
class Fitter:
    """`target` is `module:function` or a TOML file. `domain` is known here only for a registered name."""

    name: str
    target: str
    domain: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, fitter: str | Callable[..., Any]) -> "Fitter":
        if not isinstance(fitter, str):
            if fitter.__module__ == "__main__" or "<" in fitter.__qualname__:
                raise InputError(
                    f"{fitter.__qualname__} runs in a child process, so it must stand at the top level"
                    " of a module that can be imported"
                )
            fitter = f"{fitter.__module__}:{fitter.__qualname__}"
        name, settings = fitter.strip(), {}
        if name.endswith(")"):
            name, _, arguments = name[:-1].partition("(")
            settings = _parse_settings(arguments)
        registered = registry.fitters()
        if name in registered:
            domain, target = registered[name]
            return cls(name, target, domain, settings)
        if ":" not in name and not name.endswith(".toml"):
            raise InputError(
                f"no fitter {name!r}{registry.hint(name, registered)}: give module:function,"
                f" a program's TOML file, or one of {', '.join(registered)}"
            )
        return cls(name.removeprefix("./"), name, None, settings)

    def using(self, settings: Mapping[str, Any]) -> "Fitter":
        return replace(self, settings={**self.settings, **settings})

    def __str__(self) -> str:
        arguments = ",".join(f"{key}={value!r}" for key, value in sorted(self.settings.items()))
        return f"{self.name}({arguments})" if arguments else self.name


def _parse_settings(text: str) -> dict[str, Any]:
    try:
        call = ast.parse(f"f({text})", mode="eval").body
        if isinstance(call, ast.Call) and not call.args and all(word.arg for word in call.keywords):
            return {str(word.arg): ast.literal_eval(word.value) for word in call.keywords}
    except (SyntaxError, ValueError, TypeError):
        pass
    raise InputError(f"hyperparameters are written as in (step=2.5,method='exact'), not ({text})")
