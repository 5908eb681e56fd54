"""Measures and samples of a point cloud, the same in any units and for any order of the rows."""

import math

import numpy as np

from .validation import Array


def spread(X: Array, weights: Array | None = None) -> float:
    """The root mean square distance from the mean; 1 if the points coincide."""
    offsets = X - X[0]  # exactly zero for a constant column, which subtracting the mean is not
    unit = np.abs(offsets).max()
    if not unit:
        return 1.0
    offsets = offsets / unit - np.average(offsets / unit, axis=0, weights=weights)
    return float(unit * math.sqrt(np.average(offsets**2, axis=0, weights=weights).sum()))


def sample(X: Array, most: int) -> Array:
    """At most so many rows, picked as if at random but from their sorted order."""
    X = X[np.lexsort(X.T[::-1])]
    return X if len(X) <= most else X[np.sort(np.random.default_rng(0).choice(len(X), most, replace=False))]


def background(X: Array, count: int) -> Array:
    """Points spread evenly over the box round X, which is widened by a quarter of the spread."""
    room = spread(X) / 4
    return np.random.default_rng(0).uniform(X.min(axis=0) - room, X.max(axis=0) + room, (count, X.shape[1]))
