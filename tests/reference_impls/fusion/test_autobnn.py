"""autobnn against the plain network, and its batches."""

import jax
import numpy as np
import pytest
from scipy.stats import multivariate_normal

from benchmark_suite.fusion import FusionData
from benchmark_suite.fusion.domain import DOMAIN
from reference_impls.fusion import autobnn, gp
from reference_impls.fusion.autobnn import likelihood, network

STUDIES = {study.name.removeprefix("fusion/"): study for study in DOMAIN.studies}


@pytest.fixture(autouse=True)
def quick_compiler(monkeypatch):
    """These runs are so short that optimising them, or spreading them over threads, costs more than it saves."""
    monkeypatch.setenv("NPROC", "1")
    jax.config.update("jax_disable_most_optimizations", True)
    yield
    jax.config.update("jax_disable_most_optimizations", False)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def plain_network(outer, hidden, readout, frame, x):
    """The Sum of Changepoints network leaf by leaf, as AutoBNN defines it."""
    leaves = []
    for kind, weights, v, a in zip(network.KINDS, hidden, readout, np.exp(outer.log_amplitude), strict=True):
        (w, b, w2, b2), scalar, d, v = weights[:, :-1], weights[0, -1], v[-1], v[:-1] / np.sqrt(len(v) - 1)
        phase = 2 * np.pi * np.array(jax.scipy.stats.norm.cdf(b)) - np.pi
        q, y = 2 * np.pi * x[:, None] / frame.period, x[:, None] - scalar
        leaves.append(
            {
                network.PERIODIC: a * (d + 2**0.5 * np.sin(w * np.cos(q) + w2 * np.sin(q) + phase) @ v),
                network.RBF: a * (d + 2**0.5 * np.sin(w * x[:, None] / np.exp(scalar) + phase) @ v),
                network.LINEAR: d + a * (w * y + b) @ v,
                network.QUADRATIC: d + a * ((w * y + b) * (w2 * y + b2)) @ v,
            }[kind]
        )
    leaves, gamma = np.array([*leaves, np.ones_like(x), np.ones_like(x)]), np.exp(outer.log_share)
    groups = [0, 1], [2, 3], [4, 5, 6, 7, 12], [8, 9, 10, 11, 13]
    s1, s2, s3, s4 = (np.average(leaves[group], axis=0, weights=gamma[group]) for group in groups)
    centres = frame.low + frame.span / (1 + np.exp(-outer.logit_position))
    t1, t2 = 1 / (1 + np.exp((centres[:, None] - x) / (frame.gate_width * np.exp(outer.log_slope[:, None]))))
    return (1 - t1) * s1 + t1 * s2 + (1 - t2) * s3 + t2 * s4


def test_autobnn_integrates_the_read_outs_of_the_plain_network(rng):
    outer = network.Outer(*(rng.normal(size=size) for size in (12, 14, 2, 2)))
    hidden, frame, x = (
        rng.normal(size=(12, 4, 3)),
        network.Frame(-1.5, 3.0, 0.4, 7.0),
        np.linspace(-1.5, 1.5, 6),
    )
    curve = network.PaddedCurve(
        np.pad(x, (0, 2)), np.pad(np.sin(x), (0, 2)), np.pad(np.ones(6), (0, 2)), frame
    )

    def integrated(outer):
        leaves = network.all_units(hidden, network.KINDS, curve.x, frame.period)
        return likelihood.log_likelihood(likelihood.whitened(outer, curve), leaves @ leaves.mT)

    def plain(outer):
        mean, *basis = (plain_network(outer, hidden, v.reshape(12, 3), frame, x) for v in np.eye(37, 36, -1))
        return multivariate_normal.logpdf(np.sin(x), mean, (basis - mean).T @ (basis - mean) + np.eye(6))

    with jax.enable_x64():
        value, gradient = jax.device_get(jax.jit(jax.value_and_grad(integrated))(outer))
        direction = jax.tree.map(lambda values: rng.normal(size=values.shape), outer)
        ahead, behind = (
            plain(jax.tree.map(lambda a, b, s=s: a + s * b, outer, direction)) for s in (1e-5, -1e-5)
        )
    assert value - 3 * np.log(2 * np.pi) == pytest.approx((ahead + behind) / 2)
    assert np.concatenate(gradient) @ np.concatenate(direction) == pytest.approx(
        (ahead - behind) / 2e-5, rel=1e-5
    )


def test_autobnn_fits_a_batch_side_by_side_and_runs_on_where_chains_disagree():
    cases = [STUDIES[name].case(1, 0) for name in ("wong-k0-de1-eta1", "wong-k0-de2-eta1")]
    energy = np.linspace(50, 80, 257)
    curves = [*(case.data for case in cases), FusionData(energy, energy, energy)]
    rngs = [np.random.default_rng(seed) for seed in range(3)]
    *estimates, refusal = autobnn.fit.many(
        curves, rngs, width=8, chains=2, warmup=20, samples=8, rounds=2, vectorise=True
    )
    assert "at most 256 points" in str(refusal)
    for case, estimate in zip(cases, estimates, strict=True):
        scores = DOMAIN.score(case, estimate)
        assert scores["barrier_error"] < 0.5 * DOMAIN.score(case, gp.fit(case.data, rngs[2]))["barrier_error"]
        assert scores["coverage_95"] > 0.7
        assert scores["chi2_per_point"] < 2
        assert scores["rounds"] == 2 or scores["r_hat_90"] <= 1.1


def test_autobnn_refuses_what_it_cannot_afford(rng):
    energy = np.linspace(50, 80, 257)
    with pytest.raises(ValueError, match="at most 256 points"):
        autobnn.fit(FusionData(energy, energy, energy), rng)
