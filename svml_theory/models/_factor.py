"""Gram matrices as sums of squares: cvxpy's own test of a quadratic form fails on ordinary RBF matrices."""

import numpy as np
from scipy.linalg.lapack import dpstrf

from .._kernels import require_positive_semidefinite
from .._support import Array, Indices

MAX_ROWS = 5000  # the shifted Gram matrix is then 0.8 GB, and a solve can take an hour
MAX_SPAN = 3 * MAX_ROWS + 1  # room for a shift with two points a row
LEFT_OUT = 8 * float(np.finfo(float).eps)  # of each K(x, x); the factorisation's own rounding is as large


def require_small(n: int, spanning: int = 0) -> None:
    advice = "use the fast solver, svml_theory.solve"
    if n > MAX_ROWS:
        raise ValueError(
            f"X has {n:,} rows, and the kernel reference models take at most {MAX_ROWS:,}; {advice}"
        )
    if spanning > MAX_SPAN:
        raise ValueError(f"X, c and also have {spanning:,} points, and the limit is {MAX_SPAN:,}; {advice}")


def pivoted_factor(K: Array) -> tuple[Array, Indices]:
    """L with K = L Lᵀ to rounding and as few columns as that allows, and the rows that make L triangular."""
    require_positive_semidefinite(K)
    norms = np.sqrt(np.where(K.diagonal() > 0, K.diagonal(), 1.0))[:, None]
    packed, pivots, rank, status = dpstrf(K / norms / norms.T, lower=True, tol=LEFT_OUT)
    if status < 0:  # 1 only says that the rank is not full
        raise np.linalg.LinAlgError(f"LAPACK's dpstrf refused its argument {-status}")
    return norms * np.tril(packed[:, : max(rank, 1)])[np.argsort(pivots)], pivots[: max(rank, 1)] - 1


def factor(K: Array) -> Array:
    return pivoted_factor(K)[0]
