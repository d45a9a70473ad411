"""AutoBNN's Sum of Changepoints network, arranged so that its read-outs can be integrated out.

    f = (1 - t1) S1 + t1 S2 + (1 - t2) S3 + t2 S4,    t = sigmoid((x - c)/s),    S = Σ share × leaf

Its parameters fall into three groups:
- `hidden`, shape (LEAVES, 4, width + 1), standard normal: the units' weights and phases, and in the last
  column each leaf's shift or log length scale;
- `outer`: the logarithms of amplitudes and shares, and the gates;
- `readout`, shape (LEAVES, width + 1), standard normal, with the output bias last. f is linear in these.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpyro import distributions

PERIODIC, LINEAR, RBF, QUADRATIC = range(4)
KINDS = np.array([PERIODIC, LINEAR] * 2 + [PERIODIC, LINEAR, RBF, QUADRATIC] * 2)
LEAVES = len(KINDS)
# Which of S1...S4 each leaf belongs to. The last two are the constants of S3 and S4.
MIXTURE = np.array([0, 0, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 2, 3])
MEMBERS = np.arange(4)[:, None] == MIXTURE
CONCENTRATION = 1.5  # of AutoBNN's Dirichlet prior on the shares, and its beta prior on a gate's position


class Frame(NamedTuple):
    """What the data fix in the network, in standardised units: their range, the scale of the prior on the
    gates' s, and the period."""

    low: Array
    span: Array
    gate_width: Array
    period: Array


class PaddedCurve(NamedTuple):
    """Standardised data, padded to a common length. `precision` is 1/error, and zero in the padding."""

    x: Array
    y: Array
    precision: Array
    frame: Frame


class Factors(NamedTuple):
    """What multiplies each leaf's units and its bias, shape (LEAVES, x), and the constant leaves' sum."""

    units: Array
    bias: Array
    constant: Array


class Outer(NamedTuple):
    """Unconstrained. Shares are normalised gamma variates, which makes them Dirichlet."""

    log_amplitude: Array
    log_share: Array
    logit_position: Array  # of each gate within the data's range
    log_slope: Array  # of each gate's s over `gate_width`

    @staticmethod
    def sizes() -> list[int]:
        return [LEAVES, len(MIXTURE), 2, 2]

    @classmethod
    def draw(cls, key: Array) -> "Outer":
        """From standard normals, which are near enough to the prior for a start."""
        ends = np.cumsum(cls.sizes())
        return cls(*jnp.split(jax.random.normal(key, (ends[-1],)), ends[:-1]))

    def log_prior(self) -> Array:
        """With the Jacobians of the transforms."""
        position = jax.nn.sigmoid(self.logit_position)
        terms = (
            distributions.Normal().log_prob(self.log_amplitude),
            CONCENTRATION * self.log_share - jnp.exp(self.log_share),
            CONCENTRATION * jnp.log(position * (1 - position)),
            distributions.HalfNormal().log_prob(jnp.exp(self.log_slope)) + self.log_slope,
        )
        return jnp.concatenate(terms).sum()

    def factors(self, frame: Frame, x: Array) -> Factors:
        centre = frame.low + frame.span * jax.nn.sigmoid(self.logit_position)
        slope = frame.gate_width * jnp.exp(self.log_slope)
        t1, t2 = jax.nn.sigmoid((x - centre[:, None]) / slope[:, None])
        share = MEMBERS * jnp.exp(self.log_share)
        weight = (share / share.sum(axis=1, keepdims=True)).T @ jnp.stack([1 - t1, t1, 1 - t2, t2])
        scaled = weight[:LEAVES] * jnp.exp(self.log_amplitude)[:, None]
        bias = jnp.where(np.isin(KINDS, (PERIODIC, RBF))[:, None], scaled, weight[:LEAVES])
        return Factors(scaled, bias, weight[LEAVES:].sum(axis=0))


def units(kind: int, hidden: Array, x: Array, period: Array) -> Array:
    """One leaf's hidden units over √width, shape (x, width)."""
    (w, b, w2, b2), scalar, x = hidden[:, :-1], hidden[0, -1], x[:, None]

    def wave(argument: Array) -> Array:
        return np.sqrt(2) * jnp.sin(argument + jnp.pi * jax.lax.erf(b / np.sqrt(2)))  # a uniform phase

    branches = (
        lambda: wave(w * jnp.cos(2 * jnp.pi * x / period) + w2 * jnp.sin(2 * jnp.pi * x / period)),
        lambda: w * (x - scalar) + b,
        lambda: wave(w * x / jnp.exp(scalar)),
        lambda: (w * (x - scalar) + b) * (w2 * (x - scalar) + b2),
    )
    return branches[kind]() / np.sqrt(len(w))


def all_units(hidden: Array, kinds: np.ndarray, x: Array, period: Array) -> Array:
    """Of leaves of these kinds, shape (leaves, x, width)."""
    of_kind = jax.vmap(units, (None, 0, None, None))
    by_kind = [of_kind(kind, hidden[kind == kinds], x, period) for kind in np.unique(kinds).tolist()]
    return jnp.concatenate(by_kind)[kinds.argsort(kind="stable").argsort()]


def output(factors: Factors, leaves: Array, readout: Array) -> Array:
    """f, from the factors and all units at some x."""
    sums = (leaves * readout[:, None, :-1]).sum(axis=2)
    return (factors.units * sums).sum(axis=0) + readout[:, -1] @ factors.bias + factors.constant
