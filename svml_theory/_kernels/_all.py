"""Base kernels K_o, and kernel sums evaluated in blocks."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from scipy.spatial.distance import cdist

from .._support import Array, valid

Kernel = Callable[[Array, Array], Array]

BLOCK_ENTRIES = 2**16  # 512 kB of kernel values, which stay in the processor's cache
MAX_FEATURE_ENTRIES = 10**8
UNDERFLOW = -680.0  # exp of this is 5e-296; much smaller numbers are subnormal, and up to 60 times slower


@dataclass(frozen=True)
class RBF:
    """The Gaussian kernel exp(−‖x − z‖² / 2σ²), with σ in the units of the data."""

    sigma: float = 1.0

    def __post_init__(self) -> None:
        valid.positive("sigma", self.sigma)

    def __call__(self, X: Array, Z: Array) -> Array:
        """The matrix of K(x, z), of shape (len(X), len(Z))."""
        exponent = self._exponent(np.asarray(X, dtype=float), np.asarray(Z, dtype=float))
        if exponent.min(initial=0) < UNDERFLOW:
            np.maximum(exponent, UNDERFLOW, out=exponent)
        return np.exp(exponent, out=exponent)

    def _exponent(self, X: Array, Z: Array) -> Array:
        if X.shape[1] > 3 and len(X) > 1 and len(Z):
            # One matrix product is far quicker than differences, but its rounding grows with
            # the squared norms. Centred, and with these below 100, K is still good to 1e-14.
            centre = Z.mean(axis=0)
            U, V = (X - centre) / self.sigma, (Z - centre) / self.sigma
            uu, vv = np.einsum("ij,ij->i", U, U), np.einsum("ij,ij->i", V, V)
            if vv.max() < 100:
                exponent = U @ V.T
                exponent -= uu[:, None] / 2
                exponent -= vv / 2
                return np.minimum(exponent, 0, out=exponent)
        # Dividing by a power of two is exact, and keeps the squares in range in any units.
        sigma, power = math.frexp(self.sigma)
        squares = cdist(X * 2.0**-power, Z * 2.0**-power, "sqeuclidean")
        return np.multiply(squares, -0.5 / sigma**2, out=squares)

    def _diagonal(self, X: Array) -> Array:
        return np.ones(len(X))

    def _gradient(self, Z: Array, centres: Array, weights: Array) -> Array:
        terms = self(Z, centres) * weights
        origin = centres[0]  # keeps the digits of data that lie far from 0
        return (terms @ (centres - origin) - terms.sum(axis=1)[:, None] * (Z - origin)) / self.sigma**2


@dataclass(frozen=True)
class Linear:
    """The kernel x·z, whose feature map is the identity."""

    def __call__(self, X: Array, Z: Array) -> Array:
        """The matrix of K(x, z), of shape (len(X), len(Z))."""
        return self.features(X) @ self.features(Z).T

    def features(self, X: Array) -> Array:
        """φ(x) for each row."""
        return np.asarray(X, dtype=float)

    def _diagonal(self, X: Array) -> Array:
        return np.einsum("ij,ij->i", X, X)

    def _gradient(self, Z: Array, centres: Array, weights: Array) -> Array:
        return np.tile(weights @ centres, (len(Z), 1))


@dataclass(frozen=True)
class Polynomial:
    """The kernel (x·z + coef0)^degree. A negative `coef0` is refused: it makes the kernel indefinite."""

    degree: int = 2
    coef0: float = 1.0

    def __post_init__(self) -> None:
        valid.count("degree", self.degree)
        valid.non_negative("coef0", self.coef0)

    def __call__(self, X: Array, Z: Array) -> Array:
        """The matrix of K(x, z), of shape (len(X), len(Z))."""
        return (Linear()(X, Z) + self.coef0) ** self.degree

    def features(self, X: Array) -> Array:
        """φ(x) for each row: the monomials, weighted as in the multinomial theorem."""
        extended = np.c_[X, np.full(len(X), math.sqrt(self.coef0))]
        width = math.comb(extended.shape[1] + self.degree - 1, self.degree)
        if width * len(X) > MAX_FEATURE_ENTRIES:
            raise ValueError(f"kernel: {self} has {width:,} features here; use a kernel model instead")
        columns = []
        for factors in combinations_with_replacement(range(extended.shape[1]), self.degree):
            repeats = math.prod(map(math.factorial, Counter(factors).values()))
            columns.append(math.sqrt(math.factorial(self.degree) / repeats) * extended[:, factors].prod(1))
        return np.column_stack(columns)

    def _diagonal(self, X: Array) -> Array:
        return (np.einsum("ij,ij->i", X, X) + self.coef0) ** self.degree

    def _gradient(self, Z: Array, centres: Array, weights: Array) -> Array:
        return (self.degree * (Z @ centres.T + self.coef0) ** (self.degree - 1) * weights) @ centres


BUILT_IN = (RBF, Linear, Polynomial)


def blocks(rows: int, columns: int) -> Iterator[slice]:
    """Slices that cut a rows × columns computation into pieces of bounded memory."""
    step = max(BLOCK_ENTRIES // max(columns, 1), 256)
    return (slice(start, start + step) for start in range(0, rows, step))


def kernel_sum(kernel: Kernel, Z: Array, centres: Array, weights: Array) -> Array:
    """Σ_j weights_j K(z, centres_j) for each row z."""
    if isinstance(kernel, Linear):
        return Z @ (weights @ centres)
    total = np.zeros(len(Z))
    if len(centres):
        for rows in blocks(len(Z), len(centres)):
            total[rows] = kernel(Z[rows], centres) @ weights
    return total


def diagonal(kernel: Kernel, X: Array) -> Array:
    """K(x, x) for each row."""
    if isinstance(kernel, BUILT_IN):
        return kernel._diagonal(X)
    return np.concatenate([np.diag(kernel(X[rows], X[rows])) for rows in blocks(len(X), BLOCK_ENTRIES)])


def require_positive_semidefinite(K: Array) -> None:
    """Refuse a Gram matrix that rounding alone cannot explain."""
    if not np.isfinite(K).all():
        raise ValueError("kernel returned NaN or infinity")
    # Errors of 1e-13 in each entry, which a careless ‖x‖² − 2x·z + ‖z‖² makes, move an eigenvalue this far.
    noise = 1e-13 * len(K) * np.abs(K).max()
    if np.abs(K - K.T).max() > noise:
        raise ValueError("kernel is not symmetric: K(x, z) differs from K(z, x)")
    least = np.linalg.eigvalsh(K)[0]
    if least < -noise:
        raise ValueError(
            f"kernel is indefinite: its Gram matrix has the eigenvalue {least:.3g}, "
            "and SVML needs a positive semidefinite one"
        )
