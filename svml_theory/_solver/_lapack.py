"""Cholesky factorisations, with LAPACK's status codes checked."""

from collections.abc import Callable

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs, dpstrf

from .._support import Array, Indices

Inverse = Callable[[Array], Array]


def inverse(lower: Array, ridge: Array | float) -> Inverse:
    """Multiplication by (A + diag(ridge))⁻¹, from the lower triangle of A, which is overwritten."""
    lower.flat[:: len(lower) + 1] += ridge
    cholesky, info = dpotrf(lower.T, clean=False, overwrite_a=True)
    _check(info)

    def multiply(sides: Array) -> Array:
        solution, info = dpotrs(cholesky, sides)
        _check(info)
        return solution

    return multiply


def pivoted(matrix: Array, floor: float) -> tuple[Indices, Array]:
    """The rows taken before all that is left is below `floor`, and the upper triangular factor of those."""
    factor, order, rank, info = dpstrf(matrix, tol=floor)
    _check(min(info, 0))  # 1 only says that it stopped early
    rank = rank if matrix.diagonal().max() > floor else 0  # LAPACK takes any positive first pivot
    return order[:rank] - 1, factor[:rank, :rank]


def _check(info: int) -> None:
    """The caller can recover from a LinAlgError, with a larger ridge."""
    if info > 0:
        raise np.linalg.LinAlgError(f"the leading minor of order {info} is not positive definite")
    if info < 0:
        raise RuntimeError(f"LAPACK refused its argument number {-info}")
