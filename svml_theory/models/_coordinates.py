"""The coordinates in which a primal model holds w, and the way back from them to kernel terms."""

from typing import Protocol

import numpy as np
from scipy.linalg import solve_triangular

from .._convex import pivoted_factor
from .._kernels import KernelLike, checked_features, diagonal
from .._support import Array, background, sample

IN_SPAN = 1e-13  # the share of K(z, z) that may lie outside the span: rounding, through a triangular solve
MAX_EXTRA_CENTRES = 2000
TAGS, TAG_SIZE = 4, 2.0**-100  # far too small to move an answer


class Coordinates(Protocol):
    points: Array

    def phi(self, Z: Array, project: bool = False) -> Array: ...

    def expand(self, w: Array) -> tuple[Array, Array]:
        """Centres and weights with w = Σ weights_j φ(centres_j)."""


class Span:
    """An orthonormal basis of the span of φ(points). If K = L Lᵀ, the rows of L are their coordinates.

    A few more coordinates stand for the rest of feature space. In them each point has a tag: a tiny vector
    in a direction of its own. A sum of points that cancels, such as a difference quotient, magnifies what
    rounding did to L. Its tags do not cancel, and so they tell by how much.
    """

    def __init__(self, kernel: KernelLike, points: Array) -> None:
        self.kernel, self.points = kernel, points
        self.L, self._pivots = pivoted_factor(np.asarray(kernel(points, points), dtype=float))
        self._row_of = {tuple(point): row for row, point in enumerate(points.tolist())}

    def phi(self, Z: Array, project: bool = False) -> Array:
        rows = np.array([self._row_of.get(tuple(z), -1) for z in Z.tolist()])
        phi, new = self.L[rows], np.flatnonzero(rows < 0)
        if len(new):
            dots = self.kernel(self.points[self._pivots], Z[new])
            phi[new] = solve_triangular(self.L[self._pivots], dots, lower=True).T
            squares = diagonal(self.kernel, Z[new])
            outside = new[np.abs(squares - (phi[new] ** 2).sum(axis=1)) > IN_SPAN * squares]
            if len(outside) and not project:
                raise ValueError(
                    f"the point {Z[outside[0]].tolist()} lies outside the span in which this model seeks w, "
                    "so a problem that named it would have the wrong optimum. Let it join the span: "
                    "kernel_primal(instance, also=points)"
                )
        seeds = np.ascontiguousarray(Z + 0.0).view(np.uint64)
        tags = np.array([np.random.default_rng(seed).normal(size=TAGS) for seed in seeds])
        lengths = TAG_SIZE * np.linalg.norm(phi, axis=1) / np.linalg.norm(tags, axis=1)
        return np.c_[phi, lengths[:, None] * tags]

    def expand(self, w: Array) -> tuple[Array, Array]:
        triangle = self.L[self._pivots]
        return self.points[self._pivots], solve_triangular(triangle, w[:-TAGS], lower=True, trans="T")

    @property
    def complete(self) -> bool:
        """Whether the factor has every direction that the points can span."""
        rank, features = len(self._pivots), getattr(self.kernel, "features", None)
        return rank == len(self._row_of) or (features is not None and rank == features(self.points[:1]).size)


class Features:
    """The kernel's own explicit features, in which every point has coordinates."""

    def __init__(self, kernel: KernelLike, points: Array) -> None:
        self.kernel, self.points = kernel, points

    def phi(self, Z: Array, project: bool = False) -> Array:
        return checked_features(self.kernel, Z)

    def expand(self, w: Array) -> tuple[Array, Array]:
        # A variant's w may leave the span of the data. As many points in general position span everything.
        extra = background(self.points, min(2 * len(w), MAX_EXTRA_CENTRES))
        centres = np.vstack([sample(self.points, len(w)), extra])
        phi = self.phi(centres)
        sizes = np.where(phi.any(axis=0), np.abs(phi).max(axis=0), 1.0)
        return centres, np.linalg.lstsq((phi / sizes).T, w / sizes)[0].astype(float)
