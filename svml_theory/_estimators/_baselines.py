"""The two surfaces that the slides compare SVML with. Both use the RBF kernel."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.svm import OneClassSVM

from .._kernels import RBF
from .._problem import checked_price, one_class_solution
from .._support import Array, valid
from .._surface import Surface
from ._base import SurfaceEstimator
from ._defaults import chosen_sigma

MAX_KPCA_ROWS = 5000  # the eigenvectors of this many take about half a minute and 1 GB


class OCSVM(SurfaceEstimator):
    """The one-class SVM, whose surface is the smallest sphere round the data in feature space.

    f(x) = Σ α_j K(x_j, x) − ρ is positive inside. libsvm finds α, and the answer is certified.

    Parameters
    ----------
    C : float, default 1
        The bound on each multiplier, with Σα = 1. At most 1/C points lie outside, so any C ≥ 1 is a
        hard margin. At least 1/n.
    sigma : float, optional
        As for `SVML`.

    Attributes
    ----------
    solution_ : OneClassSolution
    surface_, sigma_, support_, support_vectors_, X_fit_
        As for `SVML`.
    """

    def __init__(self, *, C: float = 1.0, sigma: float | None = None) -> None:
        self.C = C
        self.sigma = sigma

    def _fit(self, X: Array) -> Surface:
        n, C = len(X), checked_price(self.C, len(X))
        self.sigma_, bound = chosen_sigma(self.sigma, X), min(C, 2.0)
        alpha = np.full(n, 1 / n)
        if n * bound > 1 + 1e-12:  # otherwise that is the only feasible α
            libsvm = OneClassSVM(gamma=0.5, nu=1 / (n * bound), tol=1e-7 / bound, max_iter=10**7)
            libsvm.fit((X - X.mean(axis=0)) / self.sigma_)
            alpha = np.zeros(n)
            alpha[libsvm.support_] = bound * libsvm.dual_coef_[0]  # it solves with Σα = νn
        self.solution_ = one_class_solution(X, RBF(self.sigma_), C, alpha, sphere=False)
        self.support_ = np.flatnonzero(alpha)
        return self.solution_.surface

    def distance(self, X: ArrayLike) -> Array:
        """(10)–(12), the distance from φ(x) to the sphere. ``solution_.distance`` keeps its sign."""
        points = self._queries(X)
        return np.abs(self.solution_.distance(points))


class KPCASurface(SurfaceEstimator):
    """The hyperplane through the mean in feature space, normal to one kernel principal component.

    f(x) is the score of x on that component. A fit takes time n³, for at most 5,000 rows.

    Parameters
    ----------
    sigma : float, optional
        As for `SVML`.
    component : int, optional
        Which component, counting from 1 for the strongest. By default the weakest above `floor`.
    floor : float, default 1e-3
        The least eigenvalue that the default may have, as a share of the largest.

    Attributes
    ----------
    component_ : int
    surface_, sigma_, support_, support_vectors_, X_fit_
        As for `SVML`. Every row is a support vector.
    """

    def __init__(
        self, *, sigma: float | None = None, component: int | None = None, floor: float = 1e-3
    ) -> None:
        self.sigma = sigma
        self.component = component
        self.floor = floor

    def _fit(self, X: Array) -> Surface:
        if len(X) > MAX_KPCA_ROWS:
            raise ValueError(f"X has {len(X):,} rows, and KPCA takes at most {MAX_KPCA_ROWS:,}; fit a sample")
        if valid.positive("floor", self.floor) > 1:
            raise ValueError(f"floor must be at most 1, not {self.floor!r}")
        self.sigma_ = chosen_sigma(self.sigma, X)
        K = RBF(self.sigma_)(X, X)
        means = K.mean(axis=0)
        values, vectors = np.linalg.eigh(K - means - means[:, None] + means.mean())
        available = np.count_nonzero(values > 1e-13 * len(X))  # the rest are rounding
        if not available:
            raise ValueError(f"X has no principal component: its rows coincide (n_samples = {len(X)})")
        if self.component is None:
            self.component_ = int(min(available, np.count_nonzero(values >= self.floor * values[-1])))
        elif valid.count("component", self.component) <= available:
            self.component_ = self.component
        else:
            raise ValueError(f"component is {self.component}, but X has only {available} above rounding")
        weights = vectors[:, -self.component_] / np.sqrt(values[-self.component_])
        weights -= weights.mean()
        weights *= np.sign(weights @ means) or 1.0  # an eigenvector has no sign; make f negative far away
        self.support_ = np.arange(len(X))
        return Surface(RBF(self.sigma_), X, weights, -float(weights @ means))
