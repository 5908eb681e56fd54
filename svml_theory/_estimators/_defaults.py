"""Choices made from the data, the same in any units and for any order of the rows."""

import math

import numpy as np

from .. import _validation as valid
from .._kernels import Kernel, diagonal, kernel_sum
from .._validation import Array


def spread(X: Array) -> float:
    """The root mean square distance from the mean; 1 if the points coincide."""
    offsets = X - X[0]  # exactly zero for a constant column, which subtracting the mean is not
    unit = np.abs(offsets).max()
    return float(unit * math.sqrt((offsets / unit).var(axis=0).sum())) if unit else 1.0


def chosen_sigma(sigma: float | None, X: Array) -> float:
    return spread(X) if sigma is None else valid.positive("sigma", sigma)


def sample(X: Array, most: int) -> Array:
    """At most so many rows, picked as if at random but from their sorted order."""
    X = X[np.lexsort(X.T[::-1])]
    return X if len(X) <= most else X[np.sort(np.random.default_rng(0).choice(len(X), most, replace=False))]


def central_row(X: Array, kernel: Kernel) -> Array:
    """The row most like the others. An outlying shift would let the surface ignore the data."""
    rows = sample(X, 1000)
    likeness = kernel_sum(kernel, rows, rows, np.ones(len(rows)))
    best = likeness.max()
    near_best = likeness >= best - 1e-9 * abs(best)  # symmetric data tie, and rounding must not choose
    return rows[np.argmax(2 * (diagonal(kernel, rows) > 0) + near_best)]


def background(X: Array, count: int) -> Array:
    """Points spread evenly over the box round X, which is widened by a quarter of the spread."""
    room = spread(X) / 4
    return np.random.default_rng(0).uniform(X.min(axis=0) - room, X.max(axis=0) + room, (count, X.shape[1]))
