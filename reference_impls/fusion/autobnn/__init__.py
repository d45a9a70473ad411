"""The paper's AutoBNN: a Sum of Changepoints network on ln σ; docs/fusion-fitters.md explains the sampler."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from benchmark_suite import batched, declare
from benchmark_suite.fusion import BarrierEstimate, FusionData


class _ChainLength(NamedTuple):
    warmup: int
    samples: int


# Curves are padded to one of these lengths, each compiled once. With each come the default warm-up and
# samples: sparse data leave many modes and are cheap to sample, and dense data are neither.
CHAIN_LENGTHS = {
    32: _ChainLength(200, 560),
    64: _ChainLength(120, 240),
    128: _ChainLength(90, 80),
    256: _ChainLength(90, 80),
}
FEWEST_DRAWS = 4  # of a chain, for the split R-hat
GPU_BATCH = 2500  # curves in a call: the few that need long chains then share them


def _has_gpu() -> bool:
    import jax

    return jax.default_backend() != "cpu"


@declare(
    sources=[".", "../prediction.py"],
    libraries=["numpy", "scipy", "jax", "jaxlib", "numpyro"],
    time_limit=3600,
)
@batched(lambda: GPU_BATCH if _has_gpu() else 1)
def fit(
    curves: Sequence[FusionData],
    rngs: Sequence[np.random.Generator],
    *,
    width: int = 50,
    chains: int = 4,
    warmup: int | None = None,
    samples: int | None = None,
    rounds: int = 4,
    depth: int = 4,
    penalty: float = 1.0,
    gate_width: float = 0.5,
    repeats: int = 1,
    draws: int = 320,
    vectorise: bool | None = None,
) -> list[BarrierEstimate | Exception]:
    """For each curve, of `repeats` fits the one with the highest mean log posterior, thinned to about `draws`.

    width: the number of units in a leaf.
    warmup, samples: each chain's steps in the first round.
    rounds: chains that disagree go on for another round, three times as long, up to this many.
    depth: the limit of the NUTS tree.
    penalty: the λ (MeV⁶) of the prior on the third derivative of ln σ.
    gate_width: a floor (MeV) on the scale of the prior on a gate's width. AutoBNN's scales with the data's
        mean step, so dense data force gates too sharp for a barrier.
    vectorise: whether chains run side by side, as they do by default on a GPU, or one after another.

    The paper has warmup=1000, samples=1000, rounds=1, depth=10 and gate_width=0.
    """
    from .posterior import Inference, sample
    from .sampler import Settings

    kept = min(draws // max(chains, 1), draws if samples is None else samples)  # by each chain
    counts = [width, chains, rounds, depth, repeats, 1 if warmup is None else warmup]
    if min(counts) < 1 or kept < FEWEST_DRAWS or penalty < 0:
        raise ValueError(
            f"counts must be positive, with at least {FEWEST_DRAWS} draws a chain, and the penalty not negative"
        )
    side_by_side = _has_gpu() if vectorise is None else vectorise

    def settings_for(length: int) -> Settings:
        usual = CHAIN_LENGTHS[length]
        steps = samples or usual.samples
        count = min(kept, steps)
        return Settings(
            length, chains, width, warmup or usual.warmup, count, steps // count, depth, side_by_side
        )

    groups: dict[Settings, list[Inference]] = {}
    fits: list[list[Inference]] = []  # each curve's repeats; none for one that is too long
    for data, rng in zip(curves, rngs, strict=True):
        own = []
        if lengths := [length for length in CHAIN_LENGTHS if length >= len(data.energy)]:
            settings = settings_for(min(lengths))
            own = [Inference(data, rng, settings, penalty, gate_width) for _ in range(repeats)]
            groups.setdefault(settings, []).extend(own)
        fits.append(own)
    # A thread for each length: one compiles, or waits for the GPU, while the others run.
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda settings: sample(groups[settings], settings, rounds), groups))
    too_long = ValueError(f"autobnn takes at most {max(CHAIN_LENGTHS)} points")
    return [max(each, key=lambda one: one.log_posterior).estimate if each else too_long for each in fits]
