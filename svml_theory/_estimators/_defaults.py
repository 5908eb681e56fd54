"""Choices made from the data, the same in any units and for any order of the rows."""

import numpy as np

from .._kernels import Kernel, diagonal, kernel_sum
from .._support import Array, sample, spread, valid


def chosen_sigma(sigma: float | None, X: Array) -> float:
    return spread(X) if sigma is None else valid.positive("sigma", sigma)


def central_row(X: Array, kernel: Kernel) -> Array:
    """The row most like the others. An outlying shift would let the surface ignore the data."""
    rows = sample(X, 1000)
    likeness = kernel_sum(kernel, rows, rows, np.ones(len(rows)))
    best = likeness.max()
    near_best = likeness >= best - 1e-9 * abs(best)  # symmetric data tie, and rounding must not choose
    return rows[np.argmax(2 * (diagonal(kernel, rows) > 0) + near_best)]
