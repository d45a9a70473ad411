"""An estimate in a twentieth of its bytes, for keeping a whole study's.

Draws are smooth, so after scaling by their spread they have few large cosine coefficients. Rounding all
coefficients alike moves a draw by 4% of that spread.
"""

import lzma
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.fft import dct, idct

from benchmark_suite.core import codec
from benchmark_suite.fusion.data import BarrierEstimate

STEP = 0.15  # of the rounding, in units of the spread


@dataclass(frozen=True)
class CompactEstimate:
    """`rest` is the estimate with two rows in place of its draws: their median and their spread."""

    rest: BarrierEstimate
    coefficients: NDArray[np.signedinteger]


def compact(estimate: BarrierEstimate) -> bytes:
    median = estimate.median.astype(np.float32)
    offsets = estimate.samples - median
    spread = np.abs(offsets).mean(axis=0).clip(np.finfo(np.float32).tiny) * np.float32(np.sqrt(np.pi / 2))
    steps = np.round(dct(offsets / spread, norm="ortho") / STEP).T
    coefficients: NDArray[Any] = np.ascontiguousarray(
        steps, np.int16 if np.abs(steps).max() < 2**15 else np.int32
    )
    packed = codec.encode(
        CompactEstimate(replace(estimate, samples=np.array([median, spread])), coefficients)
    )
    return lzma.compress(packed, filters=[{"id": lzma.FILTER_LZMA2, "lc": 3, "lp": 1, "pb": 1}])


def expand(compacted: bytes) -> BarrierEstimate:
    kept: CompactEstimate = codec.decode(lzma.decompress(compacted), CompactEstimate)
    median, spread = kept.rest.samples
    return replace(kept.rest, samples=median + spread * idct(STEP * kept.coefficients.T, norm="ortho"))
