"""One SVML problem: its data and parameters, checked once."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._kernels import BUILT_IN, Kernel, diagonal, require_positive_semidefinite
from .._support import Array, valid

KERNEL_CHECK_ROWS = 2000  # the eigenvalues of this many rows take about a second


@dataclass(frozen=True, eq=False, init=False)
class Instance:
    """The points φ(x_i) ± tφ(c), labelled ±1, for a support vector machine to separate.

    Parameters
    ----------
    X : array of shape (n, d)
        The points. They are copied, and the copy is read-only.
    c : array of shape (d,)
        The shift, in input space: a training point, zeros or any other vector.
    t : float
        The length of the shift in units of φ(c). Not zero; the slides use 0.01.
    C : float
        The price of slack. ``math.inf`` asks for a hard margin.
    kernel : RBF, Linear, Polynomial or callable
        A callable takes arrays of shapes (n, d) and (m, d) and returns the (n, m) kernel matrix.
        It is checked to be positive semidefinite on c and up to 2,000 of the rows.
    """

    X: Array
    c: Array
    t: float
    C: float
    kernel: Kernel

    def __init__(self, X: ArrayLike, c: ArrayLike, t: float, C: float, kernel: Kernel) -> None:
        points = valid.matrix("X", X).copy()
        shift = valid.vector("c", c, points.shape[1], "one entry for each column of X").copy()
        points.flags.writeable = shift.flags.writeable = False
        if valid.number("t", t) == 0:
            raise ValueError("t must not be zero: the two copies of each point would coincide")
        C = valid.positive("C", C, or_infinite=True)
        self.__dict__.update(X=points, c=shift, t=float(t), C=C, kernel=kernel)
        self._check_kernel()

    def _check_kernel(self) -> None:
        if not callable(self.kernel) or isinstance(self.kernel, type):
            raise ValueError(
                f"kernel must be like RBF(sigma=1.0), or a function of two arrays, not {self.kernel!r}"
            )
        if not isinstance(self.kernel, BUILT_IN):
            sample = np.vstack([self.X[:: math.ceil(self.n / KERNEL_CHECK_ROWS)], self.c])
            shape = np.shape(self.kernel(sample, sample[:1]))
            if shape != (len(sample), 1):
                raise ValueError(f"kernel(X, Z) must have the shape (len(X), len(Z)), but returned {shape}")
            require_positive_semidefinite(np.asarray(self.kernel(sample, sample), dtype=float))
        with np.errstate(over="ignore"):
            norms = diagonal(self.kernel, self._X_and_c)
        if not np.isfinite(norms).all():
            raise ValueError("kernel overflows on X or c: rescale the data")
        if self.t**2 * norms[-1] <= 0:
            raise ValueError("c is zero in feature space (t² K(c, c) = 0), so it shifts nothing")

    @property
    def n(self) -> int:
        """The number of points before duplication."""
        return len(self.X)

    @property
    def y(self) -> Array:
        """The 2n labels: +1 for the copies shifted up, then −1 for those shifted down."""
        return np.repeat([1.0, -1.0], self.n)

    @property
    def hard_margin(self) -> bool:
        """Whether C is infinite."""
        return math.isinf(self.C)

    @property
    def _X_and_c(self) -> Array:
        return np.vstack([self.X, self.c])

    def shifted_features(self) -> Array:
        """The 2n points φ(x_i) + y_i tφ(c), for a kernel with a ``features`` method."""
        kernel: Any = self.kernel
        if not hasattr(kernel, "features"):
            raise ValueError(
                f"kernel {kernel!r} has no explicit feature map; use kernel_primal or kernel_dual"
            )
        phi = kernel.features(self._X_and_c)
        return np.tile(phi[:-1], (2, 1)) + np.outer(self.y, self.t * phi[-1])

    def shifted_gram(self) -> Array:
        """The 2n × 2n kernel matrix (1)–(2) of the shifted points."""
        n, t, K = self.n, self.t, self.kernel(self._X_and_c, self._X_and_c)
        K_xc, K_cc = K[:n, n], K[n, n]
        gram = np.empty((2 * n, 2 * n))
        halves = ((1, slice(n)), (-1, slice(n, None)))
        for y_i, rows in halves:
            for y_j, columns in halves:
                np.add(K[:n, :n], y_j * t * K_xc[:, None], out=gram[rows, columns])
                gram[rows, columns] += y_i * t * K_xc + y_i * y_j * t**2 * K_cc
        return gram

    def cross_kernel(self, Z: ArrayLike) -> Array:
        """The kernel (3) between the 2n shifted points and unshifted points, of shape (2n, len(Z))."""
        K = self.kernel(self._X_and_c, valid.matrix("Z", Z, self.X.shape[1]))
        return np.tile(K[:-1], (2, 1)) + np.outer(self.y, self.t * K[-1])


def collapse_threshold(instance: Instance) -> float:
    """The C at and below which every multiplier equals C, and the data no longer shape the surface."""
    K_c, t = instance.kernel(instance.c[None], instance._X_and_c)[0], abs(instance.t)
    return float(1 / (instance.n * t * (2 * t * K_c[-1] + np.ptp(K_c[:-1]))))
