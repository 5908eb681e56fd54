"""The Gram matrix G of the rows' parts across the shift: computed on demand, held whole, or factored."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg.blas import dsymv

from .._kernels import Kernel
from .._support import Array, Indices
from ._lapack import Inverse, inverse, pivots

EPS = float(np.finfo(float).eps)
MAX_RANK = 256  # above this a factor saves little on the working sets that we meet
PROBE = 144
BLOCK = 128  # rows of a matrix that are made at once: enough to pay for a call, few enough for the cache


@dataclass
class KernelGram:
    """G = K − p pᵀ, where p is each φ(x)'s coordinate along the shift. Nothing is stored."""

    kernel: Kernel
    X: Array
    p: Array
    squares: Array  # K(x, x)

    def dot(self, beta: Array) -> Array:
        rows = beta.nonzero()[0]
        return self.kernel.weighted_sum(self.X, self.X[rows], beta[rows]) - self.p * (self.p @ beta)

    def restricted(self, rows: Indices) -> "KernelGram":
        return KernelGram(self.kernel, self.X[rows], self.p[rows], self.squares[rows])

    def coarsened(self, error: float) -> "KernelGram":
        return self

    def inverse(self, rows: Indices, ridge: Array | float) -> Inverse:
        return inverse(self.restricted(rows).dense().lower, ridge)

    def block(self, rows: Indices | slice, columns: Indices | slice) -> Array:
        return self.kernel(self.X[rows], self.X[columns]) - self.p[rows, None] * self.p[columns]

    def dense(self) -> "DenseGram":
        tiny = 1e-100 * self.squares.max()  # far below rounding, but it keeps slow subnormal numbers out
        return DenseGram(_lower_triangle(len(self.X), lambda rows, columns: self.block(rows, columns) + tiny))

    def seems_low_rank(self) -> bool:
        """Whether the Gram matrix of a small sample is already singular."""
        rows = np.linspace(0, len(self.X) - 1, PROBE).astype(int)
        return len(pivots(self.block(rows, rows), 1e-12 * self.squares[rows].max())) < 0.8 * PROBE

    def thin(self) -> "ThinGram | None":
        """Factor by pivoted Cholesky, one kernel row at a time; None if the rank exceeds MAX_RANK."""
        factor = np.empty((MAX_RANK, len(self.X)))  # of K, with the shift as its first pivot
        factor[0], residual = self.p, self.squares - self.p**2
        scale = 1 / np.maximum(self.squares, np.finfo(float).tiny)
        for rank in range(1, MAX_RANK):
            pivot = (residual * scale).argmax()
            if residual[pivot] <= 16 * EPS * self.squares[pivot]:  # a residual's own rounding
                R = factor[1:rank]
                return ThinGram(R, np.einsum("ij,ij->i", R, R)[::-1].cumsum()[::-1]) if rank > 1 else None
            row = (
                self.kernel(self.X[pivot : pivot + 1], self.X)[0]
                - factor[:rank, pivot].copy() @ factor[:rank]
            )
            factor[rank] = row / np.sqrt(residual[pivot])
            residual -= factor[rank] ** 2
        return None


@dataclass
class DenseGram:
    lower: Array  # the rest of the matrix is never read

    def dot(self, beta: Array) -> Array:
        return dsymv(1.0, self.lower.T, beta)

    def restricted(self, rows: Indices) -> "DenseGram":
        """The rows must be in order."""
        return DenseGram(_lower_triangle(len(rows), lambda i, j: self.lower[rows[i]].take(rows[j], axis=1)))

    def coarsened(self, error: float) -> "DenseGram":
        return self

    def inverse(self, rows: Indices, ridge: Array | float) -> Inverse:
        """Multiplication by (G[rows, rows] + diag(ridge))⁻¹."""
        if len(rows) < len(self.lower):
            return inverse(self.restricted(rows).lower, ridge)
        return inverse(_lower_triangle(len(rows), lambda i, j: self.lower[i, j].copy()), ridge)


@dataclass
class ThinGram:
    """G = RᵀR to rounding. In the plane, a wide RBF kernel has a rank near 100 for any number of rows."""

    R: Array
    tails: Array  # the trace of what R's rows add to G, from each row on

    def dot(self, beta: Array) -> Array:
        return (self.R @ beta) @ self.R

    def restricted(self, rows: Indices) -> "ThinGram":
        return ThinGram(self.R.take(rows, axis=1), self.tails)

    def coarsened(self, error: float) -> "ThinGram":
        return ThinGram(self.R[: max(1, np.count_nonzero(self.tails > error))], self.tails)

    def inverse(self, rows: Indices, ridge: Any) -> Inverse:
        """Multiplication by (G[rows, rows] + ridge·I)⁻¹."""
        R = self.R if len(rows) == self.R.shape[1] else self.R.take(rows, axis=1)
        if len(rows) <= len(R):
            return inverse(R.T @ R, ridge)
        inner = R @ R.T
        condition = inner.trace() / ridge
        small = inverse(inner, ridge)

        def woodbury(sides: Array) -> Array:
            return (sides - R.T @ small(R @ sides)) / ridge

        def multiply(sides: Array) -> Array:
            # Woodbury's identity loses a factor `condition` in accuracy, and each refinement wins back
            # 1/(EPS · condition). Six digits are enough, since the next step starts from the true residual.
            solution = woodbury(sides)
            for _ in range(0 if condition < 1e9 else 1 if condition < 1e11 else 4):
                solution += woodbury(sides - ridge * solution - R.T @ (R @ solution))
            return solution

        return multiply


Gram = KernelGram | DenseGram | ThinGram


def _lower_triangle(size: int, block: Callable[[slice, slice], Array]) -> Array:
    if size <= BLOCK:
        return block(slice(None), slice(None))
    matrix = np.empty((size, size))
    for start in range(0, size, BLOCK):
        rows, columns = slice(start, start + BLOCK), slice(start + BLOCK)
        matrix[rows, columns] = block(rows, columns)
    return matrix
