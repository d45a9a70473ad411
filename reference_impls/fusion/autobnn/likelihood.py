"""The likelihood with the read-outs integrated out: the data are then jointly Gaussian.

Everything is in units of each point's error, so that padding drops out.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.scipy.linalg import solve_triangular

from .network import Factors, Outer, PaddedCurve, all_units


def grams_of(hidden: Array, kinds: np.ndarray, curve: PaddedCurve) -> Array:
    """The covariance of each leaf's units at the data, over its read-outs."""
    values = all_units(hidden, kinds, curve.x, curve.frame.period)
    return values @ values.mT


def whitened(outer: Outer, curve: PaddedCurve) -> Factors:
    """The factors at the data, with the data taken from the constant."""
    factors = outer.factors(curve.frame, curve.x)
    return Factors(*(v * curve.precision for v in factors._replace(constant=factors.constant - curve.y)))


def covariance(factors: Factors, grams: Array) -> Array:
    leaves = sum(factor[:, None] * factor * leaf for factor, leaf in zip(factors.units, grams, strict=True))
    return leaves + factors.bias.T @ factors.bias + jnp.eye(len(factors.constant))


def log_normal(residual: Array, matrix: Array) -> Array:
    """ln N(residual; 0, matrix), up to a constant."""
    factor = jax.lax.linalg.cholesky(matrix, symmetrize_input=False)
    return (
        -jnp.sum(solve_triangular(factor, residual, lower=True) ** 2) / 2 - jnp.log(factor.diagonal()).sum()
    )


@jax.custom_vjp
def log_likelihood(factors: Factors, grams: Array) -> Array:
    """Differentiable in `factors`, in closed form: that is far faster than differentiating a factorisation."""
    return log_normal(factors.constant, covariance(factors, grams))


def _with_gradient(factors: Factors, grams: Array) -> tuple[Array, Factors]:
    factor = jax.lax.linalg.cholesky(covariance(factors, grams), symmetrize_input=False)
    root = solve_triangular(factor, jnp.eye(len(factor)), lower=True)
    pulls = root @ factors.constant
    solved = pulls @ root
    excess = jnp.outer(solved, solved) - root.T @ root
    gradient = Factors((excess * grams * factors.units[:, None]).sum(axis=2), factors.bias @ excess, -solved)
    return -pulls @ pulls / 2 - jnp.log(factor.diagonal()).sum(), gradient


log_likelihood.defvjp(_with_gradient, lambda gradient, scale: (Factors(*(scale * g for g in gradient)), None))
