"""One Markov chain over the network, with its read-outs integrated out.

A sweep moves each leaf's hidden weights by a Crank-Nicolson step, whose acceptance does not fall with the
width, tries jumps of the gates, and moves all outer parameters by NUTS.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, random
from numpyro.infer.hmc import HMCState, hmc

from .likelihood import covariance, gram, log_likelihood, log_normal, whitened
from .network import KINDS, LEAVES, RBF, Curve, Frame, Outer, all_units, output

# The data bear mostly on the RBF leaves, so these move more often.
SCHEDULE = np.concatenate([np.arange(LEAVES), *2 * [np.flatnonzero(KINDS == RBF)]])
JUMPS = 16
CANDIDATES = 50


class Settings(NamedTuple):
    """`warmup` sweeps, and then `kept` draws that are `thinning` sweeps apart."""

    length: int  # of the padded curve
    chains: int
    width: int
    warmup: int
    kept: int
    thinning: int
    depth: int


class Draws(NamedTuple):
    """A row for each draw of one chain."""

    outer: Outer
    hidden: Array
    log_posterior: Array  # leaving out the hidden weights' prior, which is only noise
    diverged: Array


def _potential(grams: Array, curve: Curve) -> Callable[[Outer], Array]:
    return lambda outer: -log_likelihood(whitened(outer, curve), grams) - outer.log_prior()


@partial(jax.jit, static_argnames="settings")
def run_chain(key: Array, curve: Curve, settings: Settings) -> Draws:
    """From the best of a few random starts."""
    _, _, width, warmup, kept, thinning, depth = settings
    hidden_key, start_key, nuts_key, sweep_key = random.split(key, 4)
    hidden = random.normal(hidden_key, (LEAVES, 4, width + 1))
    grams = jax.lax.map(lambda leaf: gram(leaf[0], leaf[1], curve), (KINDS, hidden))
    candidates = jax.vmap(Outer.draw)(random.split(start_key, CANDIDATES))
    best = jnp.nanargmin(jax.lax.map(_potential(grams, curve), candidates))
    initialise, step = hmc(potential_fn_gen=_potential)
    state = initialise(
        jax.tree.map(lambda values: values[best], candidates),
        warmup,
        step_size=0.1,
        target_accept_prob=0.8,
        max_tree_depth=depth,
        model_args=(grams, curve),
        rng_key=nuts_key,
    )

    def sweep(
        carry: tuple[HMCState, Array, Array], key: Array
    ) -> tuple[tuple[HMCState, Array, Array], Draws]:
        state, hidden, grams = carry
        leaf_key, gate_key = random.split(key)
        hidden, grams = _move_leaves(leaf_key, state.z, hidden, grams, curve)
        outer = _jump_gates(gate_key, state.z, _potential(grams, curve))
        energy, gradient = jax.value_and_grad(_potential(grams, curve))(outer)
        state = step(
            state._replace(z=outer, potential_energy=energy, z_grad=gradient), model_args=(grams, curve)
        )
        return (state, hidden, grams), Draws(state.z, hidden, -state.potential_energy, state.diverging)

    keys = random.split(sweep_key, warmup + kept * thinning)
    draws = jax.lax.scan(sweep, (state, hidden, grams), keys)[1]
    return jax.tree.map(lambda values: values[warmup + thinning - 1 :: thinning], draws)


def _move_leaves(key: Array, outer: Outer, hidden: Array, grams: Array, curve: Curve) -> tuple[Array, Array]:
    noise_key, size_key, accept_key = random.split(key, 3)
    noise = random.normal(noise_key, (len(SCHEDULE), *hidden.shape[1:]), jnp.float32)  # faster to draw
    # Steps of random size, one for a leaf's weights and one for its scalar, need no tuning.
    sizes = jnp.exp(-2.5 * random.uniform(size_key, (len(SCHEDULE), 2))).repeat(
        np.array([hidden.shape[2] - 1, 1]), 1
    )
    thresholds = jnp.log(random.uniform(accept_key, SCHEDULE.shape))

    factors = whitened(outer, curve)

    def move(carry: tuple[Array, ...], inputs: tuple[Array, ...]) -> tuple[tuple[Array, ...], None]:
        (hidden, grams, matrix, current), (leaf, kind, noise, size, threshold) = carry, inputs
        weights = jnp.sqrt(1 - size**2) * hidden[leaf] + size * noise
        after, factor = gram(kind, weights, curve), factors.units[leaf]
        moved = matrix + factor[:, None] * factor * (after - grams[leaf])
        proposed = log_normal(factors.constant, moved)
        return jax.lax.cond(
            proposed - current > threshold,
            lambda: (hidden.at[leaf].set(weights), grams.at[leaf].set(after), moved, proposed),
            lambda: carry,
        ), None

    matrix = covariance(factors, grams)
    start: tuple[Array, ...] = (hidden, grams, matrix, log_normal(factors.constant, matrix))
    inputs = (jnp.array(SCHEDULE), jnp.array(KINDS[SCHEDULE]), noise, sizes, thresholds)
    hidden, grams, _, _ = jax.lax.scan(move, start, inputs)[0]
    return hidden, grams


def _jump_gates(key: Array, outer: Outer, potential: Callable[[Outer], Array]) -> Outer:
    """Symmetric Metropolis moves between arrangements of the two gates, which NUTS seldom crosses."""
    noise_key, size_key, swap_key, accept_key = random.split(key, 4)
    sizes = jnp.exp(random.uniform(size_key, (JUMPS, 1, 2), minval=-3, maxval=0.7))
    steps = sizes * random.normal(noise_key, (JUMPS, 2, 2))

    def jump(carry: tuple[Outer, Array], inputs: tuple[Array, ...]) -> tuple[tuple[Outer, Array], None]:
        (outer, current), (step, swap, threshold) = carry, inputs
        gates = jnp.stack([outer.logit_position, outer.log_slope])
        position, slope = jnp.where(swap, gates[:, ::-1], gates) + step
        moved = outer._replace(logit_position=position, log_slope=slope)
        proposed = potential(moved)
        return jax.tree.map(
            partial(jnp.where, current - proposed > threshold), (moved, proposed), carry
        ), None

    inputs = (
        steps,
        random.bernoulli(swap_key, 0.25, (JUMPS,)),
        jnp.log(random.uniform(accept_key, (JUMPS,))),
    )
    return jax.lax.scan(jump, (outer, potential(outer)), inputs)[0][0]


@jax.jit
def draw_readouts(key: Array, draws: Draws, curve: Curve) -> tuple[Array, Array]:
    """The read-outs, and f at the data. A draw from the prior, corrected by its own misfit, is exact."""

    def draw(inputs: tuple[Array, Outer, Array]) -> tuple[Array, Array]:
        key, outer, hidden = inputs
        prior_key, noise_key = random.split(key)
        readout = random.normal(prior_key, hidden[:, 0].shape)
        factors, leaves = whitened(outer, curve), all_units(hidden, curve.x, curve.frame.period)
        pulls, pull_back = jax.vjp(partial(output, factors, leaves), readout)
        misfit = random.normal(noise_key, pulls.shape) - pulls
        readout += pull_back(jnp.linalg.solve(covariance(factors, leaves @ leaves.mT), misfit))[0]
        return readout, output(outer.factors(curve.frame, curve.x), leaves, readout)

    return jax.lax.map(draw, (random.split(key, len(draws.hidden)), draws.outer, draws.hidden))


@jax.jit
def derivatives(draws: Draws, readouts: Array, frame: Frame, x: Array) -> Array:
    """f and its first three derivatives, shape (draws, 4, x)."""

    def of_draw(inputs: tuple[Outer, Array, Array]) -> Array:
        outer, hidden, readout = inputs

        def up_to(order: int, x: Array) -> tuple[Array, ...]:
            if not order:
                return (output(outer.factors(frame, x), all_units(hidden, x, frame.period), readout),)
            lower, higher = jax.jvp(partial(up_to, order - 1), (x,), (jnp.ones_like(x),))
            return (*lower, higher[-1])

        return jnp.stack(up_to(3, x))

    return jax.lax.map(of_draw, (draws.outer, draws.hidden, readouts))
