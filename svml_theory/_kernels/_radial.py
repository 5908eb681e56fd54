"""What kernels of the distance ‖x − z‖/σ alone have in common."""

import math
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from .._support import Array


def scaled_squares(X: Array, Z: Array, sigma: float, factor: float = 1.0) -> Array:
    """factor · ‖x − z‖²/σ², to d + 5 roundings, in any units and at any offset."""
    # Dividing by a power of two is exact, and keeps the squares in range.
    mantissa, power = math.frexp(sigma)
    unit = np.float64(2.0**-power)
    squares = cdist(np.asarray(X) * unit, np.asarray(Z) * unit, "sqeuclidean")
    return np.multiply(squares, factor / mantissa**2, out=squares)


def precise_scaled_squares(X: Any, Z: Any, sigma: float) -> Any:
    """‖x − z‖²/σ² in the arithmetic of X and Z."""
    number = type(X[0, 0])
    return sum((x[:, None] - z) ** 2 for x, z in zip(X.T, Z.T, strict=True)) / number(float(sigma)) ** 2


def towards_centres(terms: Array, Z: Array, centres: Array, sigma: float) -> Array:
    """Σ terms[i, j] (centres[j] − Z[i])/σ²: the form of every radial kernel's gradient."""
    origin = centres[0]  # keeps the digits of data that lie far from 0
    return (terms @ (centres - origin) - terms.sum(axis=1)[:, None] * (Z - origin)) / sigma / sigma
