"""Gram matrices as sums of squares: cvxpy's own test of a quadratic form fails on ordinary RBF matrices."""

import numpy as np
from scipy.linalg.lapack import dpstrf

from .._kernels import require_positive_semidefinite
from .._support import Array

MAX_ROWS = 5000  # the shifted Gram matrix is then 0.8 GB, and a solve can take an hour


def require_small(n: int) -> None:
    if n > MAX_ROWS:
        raise ValueError(
            f"X has {n:,} rows, and the kernel reference models take at most {MAX_ROWS:,}; "
            "use the fast solver, svml_theory.solve"
        )


def factor(K: Array) -> Array:
    """L with K = L Lᵀ to rounding and as few columns as that allows (pivoted Cholesky)."""
    require_positive_semidefinite(K)
    packed, pivots, rank, _ = dpstrf(K, lower=True, tol=8 * np.finfo(float).eps * K.diagonal().max())
    return np.tril(packed[:, : max(rank, 1)])[np.argsort(pivots)]
