"""The part of a surface that has data on it, in any dimension."""

import numpy as np
from scipy.spatial import KDTree

from .._support import Array
from .._surface import Surface

NEIGHBOURS = 10  # few gaps in a random sample are wider than the distance to so many


def nearest_supported(surface: Surface, feet: Array, X: Array, unit: float) -> Array:
    """Each row's projection; or the nearest of the `feet`, if that lands on a branch far from them all.

    `feet` are the projections of the rows that the surface follows. Lengths are measured in `unit`, so
    that no square overflows.
    """
    tree = KDTree(feet / unit)
    to_foot, foot = tree.query(X / unit)
    projection = surface.project(X)
    points = np.where(projection.converged[:, None], projection.points, feet[foot])
    gaps, beside = tree.query(points / unit)
    reach = tree.query(tree.data[beside], [min(NEIGHBOURS + 1, len(feet))])[0][:, 0]
    supported = (gaps <= reach) & (projection.distance / unit <= to_foot)
    return np.where(supported[:, None], points, feet[foot])
