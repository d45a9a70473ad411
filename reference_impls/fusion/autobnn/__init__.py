"""The paper's AutoBNN: a Sum of Changepoints network on ln σ; docs/fusion-fitters.md explains the sampler."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmark_suite import batched, declare
from benchmark_suite.fusion import BarrierEstimate, FusionData

# Curves are padded to one of these lengths, each compiled once. With each come the default warm-up and
# samples: sparse data leave many modes and are cheap to sample, and dense data are neither.
CHAIN_LENGTHS = {32: (200, 560), 64: (120, 240), 128: (90, 80), 256: (90, 80)}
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

    kept = min(draws // max(chains, 1), draws if samples is None else samples)
    if (
        min(width, chains, 1 if warmup is None else warmup, rounds, depth, repeats) < 1
        or kept < 4
        or penalty < 0
    ):
        raise ValueError(
            "counts must be positive, with at least 4 draws a chain, and the penalty not negative"
        )
    side_by_side = _has_gpu() if vectorise is None else vectorise
    too_long = ValueError(f"autobnn takes at most {max(CHAIN_LENGTHS)} points")
    groups: dict[Settings, list[Inference]] = {}
    fits: list[list[Inference]] = []
    for data, rng in zip(curves, rngs, strict=True):
        fits.append([])
        if length := min((n for n in CHAIN_LENGTHS if n >= len(data.energy)), default=0):
            burn, steps = warmup or CHAIN_LENGTHS[length][0], samples or CHAIN_LENGTHS[length][1]
            count = min(kept, steps)
            settings = Settings(length, chains, width, burn, count, steps // count, depth, side_by_side)
            fits[-1] = [Inference(data, rng, settings, penalty, gate_width) for _ in range(repeats)]
            groups.setdefault(settings, []).extend(fits[-1])
    # A thread for each length: one compiles, or waits for the GPU, while the others run.
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda settings: sample(groups[settings], settings, rounds), groups))
    return [max(each, key=lambda one: one.log_posterior).estimate if each else too_long for each in fits]
