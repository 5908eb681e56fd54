"""Choices among points that come out the same in any unit: rounding never decides between equals."""

import numpy as np
from scipy.spatial import KDTree

from .._support import Array, Indices

# Distances that differ by less than this share are tied. A change of unit or origin moves them by far
# less, even a million spacings from the origin, and measurements seldom have so many digits.
TIE = 1e-7
GRAIN = 1e-10  # of the rows' typical distance from their middle: values closer than this differ by rounding


def distinct(rows: Array) -> Array:
    """Sorted, with values such as 0.3 and 0.1 + 0.2 made one: another unit might swap or merge them."""
    offsets = np.abs(rows - np.median(rows, axis=0)).max(axis=1)
    grain = GRAIN * np.median(offsets[offsets > 0]) if offsets.any() else 0.0
    columns = []
    for column in rows.T:
        values, places = np.unique(column + 0.0, return_inverse=True)
        new = np.diff(values, prepend=-np.inf) > grain
        columns.append(values[new][new.cumsum() - 1][places])
    return np.unique(np.column_stack(columns), axis=0)


def within(points: Array, centres: Array, radii: Array) -> tuple[Indices, Indices]:
    """Each pair of a centre and a point within that centre's radius or tied with it, in sorted order."""
    balls = KDTree(points).query_ball_point(centres, radii * (1 + TIE), return_sorted=True)
    return np.repeat(np.arange(len(centres)), [len(ball) for ball in balls]), np.concatenate(balls)


def nearest(points: Array, rows: Array) -> Indices:
    """The point nearest to each row, and the first of several."""
    distances, found = KDTree(points).query(rows, 2)
    tied, found = np.flatnonzero(distances[:, 1] <= distances[:, 0] * (1 + TIE)), found[:, 0]
    if len(tied):
        row, point = within(points, rows[tied], distances[tied, 0])
        found[tied] = point[np.unique(row, return_index=True)[1]]
    return found


def even_sample(points: Array, most: int) -> Array:
    """At most so many of the points, in their order, with the same density and fewer chance gaps.

    A k-d tree lists neighbours together, and the sample takes equal steps through that list.
    """
    if len(points) <= most:
        return points
    offsets = points - points.min(axis=0)
    lattice = np.round(offsets / offsets.max() * 2**24)  # the same whole numbers in any unit
    steps = ((np.arange(most) + 0.5) * len(points) / most).astype(np.intp)
    return points[np.sort(KDTree(lattice, leafsize=1).indices[steps])]


def nearest_few(points: Array, rows: Array, count: int) -> Indices:
    """So many points for each row, the nearest first. A fixed, slight nudge to each point settles ties."""
    nudges = np.random.default_rng(0).normal(size=points.shape) * TIE * np.ptp(points, axis=0)
    return KDTree(points + nudges).query(rows, range(1, min(count, len(points)) + 1))[1]
