"""Scores that follow from the form of an answer: a value, a value with its σ, or draws."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, is_dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.codec import is_labelled
from benchmark_suite.core.metric import Metric
from benchmark_suite.core.scores import Draws, uncertainty_score

UNNAMED = "value"  # the quantity of a truth that is no dictionary
NORMAL_QUANTILES = np.array([NormalDist().inv_cdf((step + 0.5) / 400) for step in range(400)])
FEWEST_DRAWS = 10  # so that a value with two errors is not taken for three draws
PULL_TOLERANCE = 0.1  # σ; a smaller bias adds under 1% to the squared error


@dataclass(frozen=True)
class Stated:
    """What an answer says of one quantity. `draws` stand for a σ too, and only a bare value has neither."""

    value: Floats
    sigma: Floats | None = None
    draws: Floats | None = None

    @classmethod
    def of(cls, name: str, answer: Any, shape: tuple[int, ...]) -> "Stated":
        """The truth's shape tells the forms apart."""
        try:
            stated = cls._parsed(answer, shape)
        except (ValueError, TypeError):
            raise ValueError(
                f"{name} must be a real value of shape {shape}, a tuple of that and its σ, or at least"
                f" {FEWEST_DRAWS} draws along a first axis, not {answer!r:.60}"
            ) from None
        if not np.isfinite(stated.value if stated.draws is None else stated.draws).all():
            raise ValueError(f"{name} holds NaN or infinity")
        if stated.sigma is not None and not np.all(stated.sigma > 0):
            raise ValueError(f"the σ of {name} must be positive, not {np.min(stated.sigma)}")
        return stated

    @classmethod
    def _parsed(cls, answer: Any, shape: tuple[int, ...]) -> "Stated":
        if isinstance(answer, tuple) and len(answer) == 2 and np.shape(answer[0]) == shape:
            value, sigma = _real(answer[0]), np.broadcast_to(_real(answer[1]), shape)
            return cls(value, sigma, value + np.multiply.outer(NORMAL_QUANTILES, sigma))
        if (draws := _real(answer)).shape == shape:
            return cls(draws)
        if draws.shape[1:] != shape or draws.size < FEWEST_DRAWS * np.prod(shape):
            raise ValueError
        # Draws of a count may all agree. They then say no more than if one of them did not.
        least = (draws % 1 == 0).all() / np.sqrt(len(draws))
        return cls(draws.mean(axis=0), np.maximum(draws.std(axis=0, ddof=1), least), draws)


def _real(values: Any) -> Floats:
    if np.iscomplexobj(values):
        raise ValueError("give the real and imaginary parts as two quantities")
    return np.asarray(values, float)


def quantities(values: Any) -> Mapping[str, Any]:
    """By name. The parts of a dataclass, a labelled Series or an inner dictionary are quantities too."""
    if is_labelled(values):
        values = values.to_dict()
    elif is_dataclass(values):
        values = vars(values)
    if not isinstance(values, Mapping):
        return {UNNAMED: values}
    return {
        name if inner == UNNAMED else f"{name}-{inner}": value
        for name, part in values.items()
        for inner, value in quantities(part).items()
    }


def statements(answer: Any, truth: Any) -> Iterator[tuple[str, Stated, Floats]]:
    """Each quantity's name, what the answer says of it, and its true value."""
    answered = quantities(answer)
    for name, true in quantities(truth).items():
        if name not in answered:
            raise ValueError(f"the answer lacks {name!r}; it has {', '.join(map(repr, answered))}")
        yield name, Stated.of(name, answered[name], np.shape(true)), _real(true)


def metrics_of(name: str) -> list[Metric]:
    """Nobody knows the quantity's scale, so each floor is the baseline's own typical score."""
    return [
        Metric(f"{name}.error", f"RMS error of {name}", floor=1.0, relative_floor=True),
        Metric(
            f"{name}.relative_error",
            "RMS of each error over |answer| + |truth|, in which small elements and faint cases count alike",
            floor=1.0,
            relative_floor=True,
        ),
        Metric(f"{name}.bias", f"mean signed error of {name}"),
        Metric(f"{name}.pull", "mean error in stated σ", nominal=0.0, tolerance=PULL_TOLERANCE),
        Metric(f"{name}.pull_squared", "mean squared error in stated σ, which should be 1"),
        Metric(f"{name}.coverage_68", "share of the truth inside the central 68% interval", nominal=0.68),
        Metric(f"{name}.coverage_95", "share of the truth inside the central 95% interval", nominal=0.95),
        Metric(f"{name}.log_score", "log score of the value and its σ (nats)", log_score=True),
        Metric(f"{name}.crps", "continuous ranked probability score", floor=1.0, relative_floor=True),
        Metric(
            f"{name}.tail_score",
            "interval score of the 95% and 99% intervals",
            floor=1.0,
            relative_floor=True,
        ),
        Metric(
            f"{name}.rank",
            "share of the draws below the truth (of their sum, for an array); uniform if honest",
        ),
    ]


def score(answer: Any, truth: Any) -> dict[str, float]:
    return {
        f"{name}.{kind}": float(value)
        for name, stated, true in statements(answer, truth)
        for kind, value in _scores(stated, true).items()
    }


def _scores(stated: Stated, true: Floats) -> dict[str, Any]:
    miss = stated.value - true
    scores = {"error": np.sqrt(np.mean(miss**2)), "bias": np.mean(miss)}
    if stated.sigma is None or stated.draws is None:
        # With a σ, the log score is free of scale already.
        size = (np.abs(stated.value) + np.abs(true)).clip(np.finfo(float).tiny)
        return scores | {"relative_error": np.sqrt(np.mean((miss / size) ** 2))}
    rows, point = stated.draws.reshape(len(stated.draws), -1), true.ravel()
    draws, least_interval = Draws(rows), np.abs(2 * _share_below(rows, point) - 1)
    return scores | {
        "pull": np.mean(miss / stated.sigma),
        "pull_squared": np.mean((miss / stated.sigma) ** 2),
        "coverage_68": np.mean(least_interval <= 0.68),
        "coverage_95": np.mean(least_interval <= 0.95),
        "log_score": np.mean(uncertainty_score(miss, stated.sigma)),
        "crps": draws.crps(point).mean(),
        "tail_score": draws.tail_score(point).mean(),
        "rank": _share_below(rows.sum(axis=1), point.sum()),
    }


def _share_below(draws: Floats, true: Any) -> Floats:
    """A draw that equals the truth, as a count's may, counts half."""
    return np.mean(1 + np.sign(true - draws), axis=0) / 2
