"""Markov chains over the network, with its read-outs integrated out.

A sweep moves each leaf's hidden weights by a Crank-Nicolson step, whose acceptance does not fall with the
width, tries jumps of the gates, and moves all outer parameters by NUTS.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, random
from numpyro.infer.hmc import HMCState, hmc

from .likelihood import covariance, grams_of, log_likelihood, log_normal, whitened
from .network import KINDS, LEAVES, RBF, Factors, Frame, Outer, PaddedCurve, all_units, output

EXTRA_RBF_PASSES = 2  # the data bear mostly on the RBF leaves, so these move more often
JUMPS = 16  # of the gates, in a sweep
SWAP_SHARE = 0.25  # of the jumps also exchange the two gates
CANDIDATES = 50  # random starts, of which a chain takes the best
# The sizes of steps are random, so that they need no tuning. These are the ranges of their logarithms.
LEAST_LEAF_STEP, GATE_STEPS = -2.5, (-3, 0.7)


class Settings(NamedTuple):
    """A round has `warmup` sweeps, and then `kept` draws that in the first round are `thinning` sweeps apart."""

    length: int  # of the padded curve
    chains: int
    width: int
    warmup: int
    kept: int
    thinning: int
    depth: int
    side_by_side: bool


class Position(NamedTuple):
    """Where a chain stands, or a row for each of a curve's chains."""

    outer: Outer
    hidden: Array

    @classmethod
    def unstarted(cls, settings: Settings) -> "Position":
        """Only the shapes count."""
        outer = Outer(*(np.zeros((settings.chains, size)) for size in Outer.sizes()))  # type: ignore[arg-type]
        return cls(outer, np.zeros((settings.chains, LEAVES, 4, settings.width + 1)))  # type: ignore[arg-type]


class ChainDraws(NamedTuple):
    """A row for each draw."""

    outer: Outer
    hidden: Array
    log_posterior: Array  # leaving out the hidden weights' prior, which is only noise
    diverged: Array


def _over_rows(function: Callable[..., Any], side_by_side: bool) -> Callable[..., Any]:
    """A GPU wants all rows at once. A core is faster with one at a time, in its cache."""
    return jax.vmap(function) if side_by_side else lambda *rows: jax.lax.map(lambda row: function(*row), rows)


def _potential(grams: Array, curve: PaddedCurve) -> Callable[[Outer], Array]:
    return lambda outer: -log_likelihood(whitened(outer, curve), grams) - outer.log_prior()


@partial(jax.jit, static_argnames="settings")
def run_round(
    seeds: Array, positions: Position, curves: PaddedCurve, done: int, thinning: int, settings: Settings
) -> tuple[ChainDraws, Position]:
    """One round of all chains of some curves, after `done` earlier ones. The first axis is the curve's."""

    def of_one_curve(seed: Array, position: Position, curve: PaddedCurve) -> tuple[ChainDraws, Position]:
        keys = random.split(random.fold_in(random.key(seed), done), settings.chains)
        chain = partial(_run_chain, curve=curve, fresh=done == 0, thinning=thinning, settings=settings)
        return _over_rows(chain, settings.side_by_side)(keys, position)

    return _over_rows(of_one_curve, settings.side_by_side)(seeds, positions, curves)


@jax.jit
def of_curve(draws: ChainDraws, positions: Position, index: int) -> tuple[ChainDraws, Position]:
    """One curve's part of a round, with its chains' draws end to end."""
    joined = jax.tree.map(lambda values: values[index].reshape(-1, *values.shape[3:]), draws)
    return joined, jax.tree.map(lambda values: values[index], positions)


def _run_chain(
    key: Array, position: Position, curve: PaddedCurve, fresh: bool, thinning: int, settings: Settings
) -> tuple[ChainDraws, Position]:
    """A `fresh` chain begins at the best of a few random starts. Every round tunes NUTS anew."""
    hidden_key, start_key, nuts_key, sweep_key = random.split(key, 4)
    hidden = jnp.where(fresh, random.normal(hidden_key, position.hidden.shape), position.hidden)
    grams = grams_of(hidden, KINDS, curve)
    candidates = jax.vmap(Outer.draw)(random.split(start_key, CANDIDATES))
    best = jnp.nanargmin(jax.lax.map(_potential(grams, curve), candidates))
    initialise, step = hmc(potential_fn_gen=_potential)
    state = initialise(
        jax.tree.map(
            lambda drawn, reached: jnp.where(fresh, drawn[best], reached), candidates, position.outer
        ),
        settings.warmup,
        step_size=0.1,
        target_accept_prob=0.8,
        max_tree_depth=settings.depth,
        model_args=(grams, curve),
        rng_key=nuts_key,
    )
    Carry = tuple[HMCState, Array, Array]

    def sweep(number: Array, carry: Carry) -> Carry:
        state, hidden, grams = carry
        leaf_key, gate_key = random.split(random.fold_in(sweep_key, number))
        hidden, grams = _move_leaves(leaf_key, whitened(state.z, curve), hidden, grams, curve)
        outer = _jump_gates(gate_key, state.z, _potential(grams, curve))
        energy, gradient = jax.value_and_grad(_potential(grams, curve))(outer)
        moved = state._replace(z=outer, potential_energy=energy, z_grad=gradient)
        return step(moved, model_args=(grams, curve)), hidden, grams

    def draw(carry: Carry, index: Array) -> tuple[Carry, ChainDraws]:
        last = settings.warmup + (index + 1) * thinning
        state, hidden, grams = jax.lax.fori_loop(jnp.where(index, last - thinning, 0), last, sweep, carry)
        return (state, hidden, grams), ChainDraws(state.z, hidden, -state.potential_energy, state.diverging)

    (state, hidden, _), draws = jax.lax.scan(draw, (state, hidden, grams), jnp.arange(settings.kept))
    return draws, Position(state.z, hidden)


def _move_leaves(
    key: Array, factors: Factors, hidden: Array, grams: Array, curve: PaddedCurve
) -> tuple[Array, Array]:
    """A pass over all leaves, and then further ones over the RBF leaves."""
    Fitted = tuple[Array, Array]  # the data's covariance, and their log likelihood under it

    def decide(current: Fitted, proposal: tuple[Array, Array, Array]) -> tuple[Fitted, Array]:
        factor, change, threshold = proposal
        matrix = current[0] + factor[:, None] * factor * change
        proposed = log_normal(factors.constant, matrix)
        accepted = proposed - current[1] > threshold
        return jax.tree.map(partial(jnp.where, accepted), (matrix, proposed), current), accepted

    def one_pass(leaves: np.ndarray, carry: tuple[Array, Array, Fitted], key: Array) -> tuple[Any, None]:
        # No leaf's proposal depends on another's fate, so all are made at once, and then decided in turn.
        (hidden, grams, fitted), (noise_key, size_key, accept_key) = carry, random.split(key, 3)
        noise = random.normal(noise_key, hidden.shape, jnp.float32)  # faster to draw
        # One size for a leaf's weights, and one for its scalar.
        sizes = jnp.exp(LEAST_LEAF_STEP * random.uniform(size_key, (len(leaves), 1, 2)))
        sizes = sizes.repeat(np.array([hidden.shape[2] - 1, 1]), 2)
        weights = jnp.sqrt(1 - sizes**2) * hidden + sizes * noise
        after = grams_of(weights, KINDS[leaves], curve)
        thresholds = jnp.log(random.uniform(accept_key, leaves.shape))
        fitted, accepted = jax.lax.scan(decide, fitted, (factors.units[leaves], after - grams, thresholds))
        chosen = partial(jnp.where, accepted[:, None, None])
        return (chosen(weights, hidden), chosen(after, grams), fitted), None

    keys, rbf = random.split(key, 1 + EXTRA_RBF_PASSES), np.flatnonzero(KINDS == RBF)
    matrix = covariance(factors, grams)
    start = hidden, grams, (matrix, log_normal(factors.constant, matrix))
    (hidden, grams, fitted), _ = one_pass(np.arange(LEAVES), start, keys[0])
    (rbf_hidden, rbf_grams, _), _ = jax.lax.scan(
        partial(one_pass, rbf), (hidden[rbf], grams[rbf], fitted), keys[1:]
    )
    return hidden.at[rbf].set(rbf_hidden), grams.at[rbf].set(rbf_grams)


def _jump_gates(key: Array, outer: Outer, potential: Callable[[Outer], Array]) -> Outer:
    """Symmetric Metropolis moves between arrangements of the two gates, which NUTS seldom crosses."""
    noise_key, size_key, swap_key, accept_key = random.split(key, 4)
    sizes = jnp.exp(random.uniform(size_key, (JUMPS, 1, 2), minval=GATE_STEPS[0], maxval=GATE_STEPS[1]))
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
        random.bernoulli(swap_key, SWAP_SHARE, (JUMPS,)),
        jnp.log(random.uniform(accept_key, (JUMPS,))),
    )
    return jax.lax.scan(jump, (outer, potential(outer)), inputs)[0][0]


@partial(jax.jit, static_argnames="side_by_side")
def draw_readouts(
    seed: int, draws: ChainDraws, curve: PaddedCurve, side_by_side: bool
) -> tuple[Array, Array]:
    """The read-outs, and f at the data. A draw from the prior, corrected by its own misfit, is exact."""

    def draw(key: Array, outer: Outer, hidden: Array) -> tuple[Array, Array]:
        prior_key, noise_key = random.split(key)
        readout = random.normal(prior_key, hidden[:, 0].shape)
        factors, leaves = whitened(outer, curve), all_units(hidden, KINDS, curve.x, curve.frame.period)
        pulls, pull_back = jax.vjp(partial(output, factors, leaves), readout)
        misfit = random.normal(noise_key, pulls.shape) - pulls
        readout += pull_back(jnp.linalg.solve(covariance(factors, leaves @ leaves.mT), misfit))[0]
        return readout, output(outer.factors(curve.frame, curve.x), leaves, readout)

    keys = random.split(random.key(seed + 1), len(draws.hidden))  # not the chains' key
    return _over_rows(draw, side_by_side)(keys, draws.outer, draws.hidden)


@partial(jax.jit, static_argnames="side_by_side")
def derivatives(draws: ChainDraws, readouts: Array, frame: Frame, x: Array, side_by_side: bool) -> Array:
    """f and its first three derivatives, shape (draws, 4, x)."""

    def of_draw(outer: Outer, hidden: Array, readout: Array) -> Array:
        def up_to(order: int, x: Array) -> tuple[Array, ...]:
            if not order:
                return (output(outer.factors(frame, x), all_units(hidden, KINDS, x, frame.period), readout),)
            lower, higher = jax.jvp(partial(up_to, order - 1), (x,), (jnp.ones_like(x),))
            return (*lower, higher[-1])

        return jnp.stack(up_to(3, x))

    return _over_rows(of_draw, side_by_side)(draws.outer, draws.hidden, readouts)
