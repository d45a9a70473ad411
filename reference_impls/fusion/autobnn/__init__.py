"""The paper's AutoBNN: a Sum of Changepoints network on ln σ; docs/fusion-fitters.md explains the sampler."""

import numpy as np

from benchmark_suite.fusion import BarrierEstimate, FusionData

# Curves are padded to one of these lengths, each compiled once. With each come the default warm-up and
# samples: sparse data leave many modes and are cheap to sample, and dense data are neither.
CHAIN_LENGTHS = {32: (200, 560), 64: (120, 240), 128: (90, 80), 256: (90, 80)}


def fit(
    data: FusionData,
    rng: np.random.Generator,
    *,
    width: int = 50,
    chains: int = 4,
    warmup: int | None = None,
    samples: int | None = None,
    depth: int = 4,
    penalty: float = 1.0,
    gate_width: float = 0.5,
    repeats: int = 1,
    draws: int = 320,
) -> BarrierEstimate:
    """Of `repeats` fits, the one with the highest mean log posterior, thinned to about `draws`.

    `width` is the number of units in a leaf; `warmup` and `samples` count each chain's steps; `depth` limits
    the NUTS tree; `penalty` is the λ (MeV⁶) of the prior on the third derivative of ln σ. AutoBNN's prior on
    a gate's width scales with the data's mean step, so dense data force gates too sharp for a barrier;
    `gate_width` (MeV) is a floor on that scale. The paper has warmup=1000, samples=1000, depth=10 and
    gate_width=0.
    """
    import jax

    from .posterior import sample
    from .sampler import Settings

    if len(data.energy) > max(CHAIN_LENGTHS):
        raise ValueError(f"autobnn takes at most {max(CHAIN_LENGTHS)} points, not {len(data.energy)}")
    length = min(n for n in CHAIN_LENGTHS if n >= len(data.energy))
    warmup = CHAIN_LENGTHS[length][0] if warmup is None else warmup
    samples = CHAIN_LENGTHS[length][1] if samples is None else samples
    kept = min(samples, draws // max(chains, 1))
    if min(width, chains, warmup, depth, repeats) < 1 or kept < 4 or penalty < 0:
        raise ValueError(
            "counts must be positive, with at least 4 draws a chain, and the penalty not negative"
        )
    settings = Settings(length, chains, width, warmup, kept, samples // kept, depth)
    with jax.enable_x64():
        fits = [sample(data, rng, settings, penalty, gate_width) for _ in range(repeats)]
    return max(fits, key=lambda estimate: estimate.diagnostics["log_posterior"])
