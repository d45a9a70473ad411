"""Meta-analysis with NumPyro: a consensus value from eight laboratories that disagree.

The truths are drawn from the model's own prior, so a correct sampler gives them uniform ranks among its
draws. That is simulation-based calibration, and the report shows the ranks.
"""

import jax
import numpy as np
import numpyro
from numpyro import distributions
from numpyro.infer import MCMC, NUTS

from benchmark_suite import study

ERRORS = np.linspace(0.5, 2, 8)


@study(cases=60)
def laboratories(rng):
    consensus, scatter = rng.normal(0, 5), abs(rng.normal(0, 2))
    offsets = scatter * rng.normal(size=len(ERRORS))
    return rng.normal(consensus + offsets, ERRORS), {
        "consensus": consensus,
        "scatter": scatter,
        "offsets": offsets,
    }


def model(results):
    consensus = numpyro.sample("consensus", distributions.Normal(0, 5))
    scatter = numpyro.sample("scatter", distributions.HalfNormal(2))
    with numpyro.plate("laboratory", len(ERRORS)):
        offsets = numpyro.deterministic("offsets", scatter * numpyro.sample("pulls", distributions.Normal()))
        numpyro.sample("results", distributions.Normal(consensus + offsets, ERRORS), obs=results)


@jax.jit  # compiled once for all cases
def sample(key, results):
    chain = MCMC(NUTS(model), num_warmup=300, num_samples=1000, thinning=2, progress_bar=False)
    chain.run(key, results)
    return chain.get_samples()


def fit(results, rng):
    return sample(jax.random.key(rng.integers(2**31)), results)


def test_calibration(gate):
    gate.check(laboratories, fit, limits={"consensus.rank": (0.35, 0.65), "scatter.rank": (0.35, 0.65)})
