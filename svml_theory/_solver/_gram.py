"""The Gram matrix of the working rows: held whole, or as a thin factor where its rank is low."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs

from .._kernels import KernelLike, diagonal
from .._support import Array, Indices

EPS = float(np.finfo(float).eps)
MAX_RANK = 256


@dataclass
class DenseGram:
    K: Array

    def dot(self, beta: Array) -> Array:
        return self.K @ beta

    def restricted(self, rows: Indices) -> "DenseGram":
        return DenseGram(self.K.take(rows, axis=0).take(rows, axis=1))

    def solve(self, rows: Indices, ridge: Array, sides: Array) -> Array:
        """(K[rows, rows] + diag(ridge))⁻¹ sides."""
        return _inverse(self.restricted(rows).K, ridge)(sides)


@dataclass
class ThinGram:
    """K = L Lᵀ to rounding. In the plane, an RBF matrix has a rank near 100 whatever its size."""

    L: Array

    def dot(self, beta: Array) -> Array:
        return self.L @ (beta @ self.L)

    def restricted(self, rows: Indices) -> "ThinGram":
        return ThinGram(self.L[rows])

    def solve(self, rows: Indices, ridge: Array, sides: Array) -> Array:
        """(K[rows, rows] + diag(ridge))⁻¹ sides."""
        L = self.L[rows]
        if len(rows) <= L.shape[1]:
            return _inverse(L @ L.T, ridge)(sides)
        # Woodbury's identity, for (L Lᵀ + I) after scaling.
        scale = ridge[:, None] ** -0.5
        L *= scale
        sides = sides * scale
        inner = L.T @ L
        condition = inner.trace()
        inverse = _inverse(inner, 1.0)
        solution = sides - L @ inverse(L.T @ sides)
        # It loses a factor `condition` in accuracy. Each refinement wins back 1/(EPS · condition).
        # Six digits are enough, since the next step starts from the true residual.
        for _ in range(0 if condition < 1e9 else 1 if condition < 1e10 else 4):
            residual = sides - solution - L @ (L.T @ solution)
            solution += residual - L @ inverse(L.T @ residual)
        return solution * scale


def thin_gram(kernel: KernelLike, X: Array) -> ThinGram | None:
    """Factor by pivoted Cholesky, one kernel column at a time; None if the rank exceeds MAX_RANK."""
    residual = diagonal(kernel, X).astype(float)
    floor = 16 * EPS * residual.max()
    columns = np.empty((MAX_RANK, len(X)))
    for rank in range(MAX_RANK):
        pivot = int(residual.argmax())
        if residual[pivot] <= floor:
            return ThinGram(np.ascontiguousarray(columns[:rank].T)) if rank else None
        column = kernel(X[pivot : pivot + 1], X)[0] - columns[:rank, pivot].copy() @ columns[:rank]
        columns[rank] = column / np.sqrt(residual[pivot])
        residual -= columns[rank] ** 2
    return None


def _inverse(A: Array, ridge: Array | float) -> Callable[[Array], Array]:
    """Multiplication by (A + diag(ridge))⁻¹. A is overwritten."""
    A.flat[:: len(A) + 1] += ridge
    A += 1e-100 * A[0, 0]  # far below rounding, but it keeps slow subnormal numbers out of the factor
    cholesky, failed = dpotrf(A.T, lower=True, clean=False, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("the matrix is not positive definite")
    return lambda sides: dpotrs(cholesky, sides, lower=True)[0]
