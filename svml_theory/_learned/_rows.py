"""Which rows to learn from, whatever their order, and the limits on them."""

import numpy as np
from numpy.typing import ArrayLike

from .._support import Array, Indices, valid

FEWEST_ROWS, MOST_COLUMNS = 3, 64
BYTES_PER_PAIR = 6 * 8  # two powers of the kernel, the Gram matrix, and the work of its eigenvectors


def distinct_rows(X: Array, sample_weight: ArrayLike | None, most: int) -> tuple[Indices, Indices, Array]:
    """The distinct rows of positive weight in sorted order, a sample of them, and the sample's weights."""
    if not 2 <= X.shape[1] <= MOST_COLUMNS:
        raise ValueError(
            f"a surface can be learned in 2 to {MOST_COLUMNS} dimensions, but X has {X.shape[1]} feature(s)"
        )
    weights = np.ones(len(X))
    if sample_weight is not None:
        weights = valid.weights("sample_weight", sample_weight, len(X))
    present = np.flatnonzero(weights)
    _, first, group = np.unique(X[present], axis=0, return_index=True, return_inverse=True)
    distinct, summed = present[first], np.bincount(group.ravel(), weights[present]).astype(float)
    if len(distinct) < FEWEST_ROWS:
        raise ValueError(
            f"a surface needs at least {FEWEST_ROWS} distinct rows, but X has {len(distinct)} sample(s)"
        )
    if most < FEWEST_ROWS:
        raise ValueError(f"max_rows must be at least {FEWEST_ROWS}, not {most}")
    chosen = np.sort(np.random.default_rng(0).permutation(len(distinct))[:most])
    return distinct, distinct[chosen], summed[chosen]


def require_room(rows: int, limit_gb: float) -> None:
    need = BYTES_PER_PAIR * rows**2 / 1e9
    if need > valid.positive("memory_limit_gb", limit_gb, or_infinite=True):
        raise MemoryError(
            f"Learning from {rows:,} rows needs an estimated {need:.3g} GB, and the limit is "
            f"{limit_gb:g} GB. Lower max_rows, or raise memory_limit_gb"
        )
