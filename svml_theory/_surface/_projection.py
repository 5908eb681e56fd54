"""The nearest point of a surface f = 0, in input space."""

import copy
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from .._support import Array, Mask, background, sample, spread
from ._spline import Smooth, Spline

SEEDS = 300  # rows of the data, and as many background points, whose projections map out the surface
BLOCK_ROWS = 20_000
MAX_ITERATIONS = 80
CAREFUL_PACE = 1 / 64
ON_SURFACE, PERPENDICULAR = 1e-9, 1e-6  # tolerances, in units of the surface's length scale
_quietly = np.errstate(all="ignore")  # where f has no slope a step is NaN, which never converges


class Projection(NamedTuple):
    """Points projected onto a surface. Where `converged` is False, the other two are NaN.

    Attributes
    ----------
    points : array of shape (n, d)
    distance : array of shape (n,)
        From each point to its projection, in the units of the data.
    converged : boolean array of shape (n,)
    """

    points: Array
    distance: Array
    converged: Mask


class Projector:
    """Local search for the foot of a perpendicular, helped by known points of the surface.

    Far from the data an RBF surface is flat and shows no way to go, so such a search starts from
    the nearest anchor: the projection of one of the seeds.
    """

    def __init__(self, surface: Smooth, X: Array, width: float | None) -> None:
        self.surface = surface
        self.f = surface  # what the search runs on
        self.length = min(spread(X), width or np.inf)
        seeds = np.vstack([sample(X, SEEDS), background(X, SEEDS)])
        anchors = self._descend(seeds, seeds)
        self.anchors = anchors[np.isfinite(anchors[:, 0])]

    def __call__(self, X: Array) -> Projection:
        project = partial(self._polish, rough) if (rough := self._on_a_spline(X)) else self._project
        points = np.vstack([project(X[i : i + BLOCK_ROWS]) for i in range(0, len(X), BLOCK_ROWS)])
        distance = _norm(points - X)
        return Projection(points, distance, np.isfinite(distance))

    @_quietly
    def _on_a_spline(self, X: Array) -> "Projector | None":
        """The same search on a spline of f, if the rows outnumber the spline's nodes."""
        covered = np.vstack([self.anchors, np.quantile(X, [0.001, 0.999], axis=0)])  # not the stray rows
        if len(X) < BLOCK_ROWS or len(X) < Spline.shape(covered, self.length).prod():
            return None
        rough = copy.copy(self)
        rough.f = Spline(self.surface, covered, self.length)
        return rough

    def _polish(self, rough: "Projector", X: Array) -> Array:
        """A foot on the spline stands only if f itself vanishes there. From the others the search goes on."""
        points = rough._project(X)
        found = np.flatnonzero(np.isfinite(points[:, 0]))
        slope = _norm(rough.f.gradient(points[found]) * self.length)
        off = found[np.abs(self.surface(points[found])) > ON_SURFACE * slope]
        points[off] = self._descend(X[off], points[off])
        if (lost := np.isnan(points[:, 0])).any():
            points[lost] = self._project(X[lost])
        return points

    @_quietly
    def _project(self, X: Array) -> Array:
        if not len(self.anchors):
            return self._descend(X, X)
        reach, nearest = KDTree(self.anchors).query(X)
        near = np.abs(self._normals(X)[1]) <= reach
        points = self._descend(X, np.where(near[:, None], X, self.anchors[nearest]))

        # Where the anchor itself is nearer than the result, start from it; and then again with
        # short steps, which stay on a tightly curved tip that long ones overshoot.
        for untried, pace in ((near, 1.0), (True, CAREFUL_PACE)):
            distance = np.nan_to_num(_norm(points - X), nan=np.inf)
            again = np.flatnonzero(untried & (distance > reach + PERPENDICULAR * self.length))
            if len(again):
                second = self._descend(X[again], self.anchors[nearest[again]], pace)
                better = _norm(second - X[again]) < distance[again]
                points[again[better]] = second[better]
        return points

    def _normals(self, Z: Array) -> tuple[Array, Array]:
        """The unit normal at each point, and f/‖∇f‖: its height above the surface, to first order."""
        gradient = self.f.gradient(Z) * self.length
        slope = _norm(gradient)
        return gradient / slope[:, None], self.f(Z) / slope * self.length

    @_quietly
    def _descend(self, X: Array, start: Array, pace: float = 1.0) -> Array:
        """Newton steps onto the surface, and secant steps along it. NaN where they do not settle."""
        result, rows, Z, length = np.full(X.shape, np.nan), np.arange(len(X)), start, self.length
        last_Z, last_pull, longest = Z, np.zeros_like(Z), np.full(len(Z), pace * length / 4)
        for iteration in range(MAX_ITERATIONS):
            normal, height = self._normals(Z)
            offset = X[rows] - Z
            pull = offset - _dot(offset, normal)[:, None] * normal
            pull_size, rounding = _norm(pull), 4e-16 * np.abs(Z.T, order="C").max(axis=0)
            done = (np.abs(height) <= ON_SURFACE * length + rounding) & (
                pull_size <= (PERPENDICULAR + rounding / length) * (length + _norm(offset))
            )
            result[rows[done]] = Z[done]

            # The pull weakens by 1 + distance · curvature for each unit moved along the surface.
            moved = Z - last_Z
            moved -= _dot(moved, normal)[:, None] * normal
            weakening = _dot(moved, last_pull - pull)
            rate = np.where(weakening > 0, _dot(moved, moved) / weakening, 4.0 if iteration > 1 else 1.0)
            # A row that is pulled back has overshot, as round a sharp tip, and goes on with shorter steps.
            longest = np.where(_dot(pull, last_pull) < 0, longest / 2, longest)
            rate = np.fmin(rate, longest / pull_size)
            rate = np.where(np.isfinite(rate) & (np.abs(height) < longest), rate, 0.0)
            # Short steps do not leap over a branch; longer ones get there in the end.
            stride = pace * length / 2 * 1.1**iteration
            last_Z, last_pull = Z, pull
            Z = Z - np.clip(height, -stride, stride)[:, None] * normal + rate[:, None] * pull

            going = ~done & np.isfinite(Z.T, order="C").all(axis=0)  # quicker than along short rows
            rows, Z, last_Z, last_pull, longest = (A[going] for A in (rows, Z, last_Z, last_pull, longest))
            if not len(rows):
                break
        return result


def _norm(A: Array) -> Array:
    return np.sqrt(_dot(A, A))


def _dot(A: Array, B: Array) -> Array:
    return np.einsum("ij,ij->i", A, B)
