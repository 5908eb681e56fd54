"""Refuse a user's kernel that is not one, or whose shortcuts disagree with its values."""

import math
from typing import Any

import numpy as np

from .._support import Array
from ._base import KernelLike, as_kernel

CHECKED_ROWS = 2000  # the eigenvalues of this many rows take about a second
FEATURE_CHECK_ROWS = 200
ENTRY_NOISE = 1e-13  # of the largest value: what a careless ‖x‖² − 2x·z + ‖z‖² makes of centred data
ROUNDING_LIKE = 1e-4  # of the largest value: a flaw below this looks like lost digits, not a wrong formula
ROUNDING_ADVICE = (
    ". That is small enough to be rounding in the kernel's own arithmetic: centre the data (subtract the "
    "mean of each column) and compute in float64, or use a built-in kernel, which needs neither"
)


def require_kernel(kernel: KernelLike, points: Array) -> None:
    """Check the kernel on a sample of the points, which includes the last."""
    kernel = as_kernel(kernel)
    if kernel.known_semidefinite:
        return
    sample = points[:: -math.ceil(len(points) / CHECKED_ROWS)].copy()
    if (shape := np.shape(kernel(sample, sample[:1]))) != (len(sample), 1):
        raise ValueError(f"kernel(X, Z) must have the shape (len(X), len(Z)), but returned {shape}")
    K = np.asarray(kernel(sample, sample), dtype=float)
    require_positive_semidefinite(K)
    weights = np.random.default_rng(0).uniform(size=len(K)) / len(K)
    _require_agreement("diagonal", kernel.diagonal(sample), K.diagonal(), K)
    _require_agreement("weighted_sum", kernel.weighted_sum(sample, sample, weights), K @ weights, K)


def checked_features(kernel: Any, points: Array) -> Array:
    """φ of each row, from a kernel whose ``features`` do give its values."""
    if not hasattr(kernel, "features"):
        raise ValueError(f"kernel {kernel!r} has no explicit feature map; use kernel_primal or kernel_dual")
    phi = np.asarray(kernel.features(points), dtype=float)
    rows = slice(None, None, -math.ceil(len(points) / FEATURE_CHECK_ROWS))
    K = np.asarray(kernel(points[rows], points[rows]), dtype=float)
    _require_agreement("features", phi[rows] @ phi[rows].T, K, K)
    return phi


def _require_agreement(method: str, found: Array, expected: Array, K: Array) -> None:
    # Far above the rounding of a kernel that passed as semidefinite, and far below any mistake.
    if np.shape(found) != expected.shape or not np.abs(found - expected).max() <= 1e-8 * np.abs(K).max():
        raise ValueError(f"kernel.{method} does not agree with the kernel's own values; define it to match")


def require_positive_semidefinite(K: Array) -> None:
    """Refuse a Gram matrix that the rounding of float64 cannot explain."""
    if not np.isfinite(K).all():
        raise ValueError("kernel returned NaN or infinity")
    size = np.abs(K).max()
    noise = ENTRY_NOISE * len(K) * size  # how far such errors can move an eigenvalue
    if (skew := np.abs(K - K.T).max()) > noise:
        advice = ROUNDING_ADVICE if skew < ROUNDING_LIKE * size else ""
        raise ValueError(f"kernel is not symmetric: K(x, z) differs from K(z, x) by {skew:.3g}{advice}")
    if (least := np.linalg.eigvalsh(K)[0]) < -noise:
        advice = ROUNDING_ADVICE if -least < ROUNDING_LIKE * size else ""
        raise ValueError(
            f"kernel is indefinite: its Gram matrix has the eigenvalue {least:.3g}, "
            f"and SVML needs a positive semidefinite one{advice}"
        )
