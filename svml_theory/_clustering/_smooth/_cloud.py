"""Points that lie on sheets: the sheets' dimension, the scale at which they show, and their tangents."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import qr

from ..._estimators import SVML
from ..._learned import learn_normals, learned_instance, smoothing
from ..._support import Array, spread
from .._points import nearest_few

PROBES = 200  # points whose neighbourhoods are measured
FEWEST = 14  # neighbours for each dimension
THIN, SHAPELESS = 0.25, 0.45  # thickness over width; scattered points are seldom under the second
THINNER = 0.35  # the quantile of the neighbourhoods that counts: those at crossings are never thin
HIGHEST_DIMENSION = 4
# A wide kernel keeps the normals true close to a crossing, but cannot follow a long, winding curve.
WIDTH, WIDEST = 4.0, 0.45  # in radii, and in the points' spread
RIDGE = 1 / 12_000  # for each point
NUDGE = 1e-6  # in the spread: a fixed pattern, far above rounding, settles the ties of symmetric data


class Frame(NamedTuple):
    """Coordinates of unit spread, in the flat that holds the points."""

    origin: Array
    axes: Array
    unit: float

    def __call__(self, X: Array) -> Array:
        return (X - self.origin) / self.unit @ self.axes


class Cloud(NamedTuple):
    frame: Frame
    points: Array  # in that frame
    dimension: int
    neighbours: int  # of the smallest neighbourhood that is thin
    radius: float

    @property
    def has_normals(self) -> bool:
        """Whether the sheets are hypersurfaces. A curve in space is not."""
        return self.dimension == self.points.shape[1] - 1

    @property
    def sigma(self) -> float:
        return min(WIDTH * self.radius, WIDEST) * self.frame.unit

    def learned_normals(self, sigma: float, tick: Callable[[], object]) -> Array:
        return learn_normals(self.points, sigma / self.frame.unit, RIDGE * len(self.points), tick=tick)

    def surface(self, X: Array, normals: Array, sigma: float) -> SVML:
        """The estimator whose shift follows the normals, yet to be fitted to X: the points as given."""
        normals = normals @ self.frame.axes.T
        instance = learned_instance(X, normals, smoothing(X, normals, sigma))
        return SVML(C=instance.C, t=instance.t, kernel=instance.kernel, shift=instance.c)

    def tangents(self, normals: Array | None) -> Array:
        """Of shape (n, dimension, d): across the normals, or else by each neighbourhood's principal axes."""
        if normals is not None:
            return np.linalg.svd(normals[:, None])[2][:, 1:]
        patches = self.points[nearest_few(self.points, self.points, self.neighbours + 1)]
        return _principal(patches)[1][:, : self.dimension]


def cloud_of(X: Array) -> Cloud | None:
    """At the smallest neighbourhood that is thin, or else the thinnest. None if the rows form no sheets."""
    if X.shape[1] < 2 or len(X) < 2 * FEWEST:
        return None
    frame = _frame_of(X)
    points = frame(X)
    points += NUDGE * np.random.default_rng(0).normal(size=points.shape)
    n, d = points.shape
    counts = [k for step in range(10) if (k := round(FEWEST * 2 ** (step / 2))) <= max(n / 6, FEWEST)]
    probes = points[:: 1 + n // PROBES]
    patches = points[nearest_few(points, probes, counts[-1] + 1)]
    trials = []
    for count in counts:
        radius = float(np.median(np.linalg.norm(patches[:, count] - probes, axis=1)))
        extents = _principal(patches[:, : count + 1])[0] + 1e-9 * radius
        for dimension in range(1, min(d - 1, HIGHEST_DIMENSION, count // FEWEST) + 1):
            thickness = float(np.quantile(extents[:, dimension] / extents[:, dimension - 1], THINNER))
            trials.append((max(thickness, THIN), Cloud(frame, points, dimension, count, radius)))
    thickness, cloud = min(trials, key=lambda trial: trial[0])
    return cloud if thickness < SHAPELESS else None


def _frame_of(X: Array) -> Frame:
    origin, unit = X.mean(axis=0), spread(X)
    extents, axes = _principal((X - origin) / unit)
    rank = max(2, int((extents > 1e-6 * extents[0]).sum()))  # less is the rounding of a file's digits
    # Principal axes can be tied, so the flat's axes are taken from the columns, the earlier of equals first.
    basis, triangle, _ = qr(axes[:rank].T @ axes[:rank] * np.linspace(1, 0.999, X.shape[1]), pivoting=True)
    return Frame(origin, (basis * np.sign(triangle.diagonal()))[:, :rank], unit)


def _principal(patches: Array) -> tuple[Array, Array]:
    return np.linalg.svd(patches - patches.mean(axis=-2, keepdims=True), full_matrices=False)[1:]
