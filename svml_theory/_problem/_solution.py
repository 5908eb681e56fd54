"""The answer that every model and solver returns."""

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from .._kernels import diagonal
from .._support import Array, Indices, valid
from .._surface import Expansion
from ._certificate import DEFAULT_TOL, Certificate, certify
from ._instance import Instance

FLOAT64_LIMIT = 1e9  # of C · max K: rounding costs a gap of about 1e-16 times that for each support vector


class NotCertifiedWarning(UserWarning):
    """A solver's answer did not pass `certify`."""


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Solution:
    """Multipliers and an intercept for an instance, with their certificate and the surface they define.

    Parameters
    ----------
    instance : Instance
    alpha : array of shape (2n,)
        The multipliers, those of the copies shifted up first.
    b : float, optional
        The intercept. By default, the midpoint of those that are best for these multipliers.
    tol : float
        The largest relative gap that `certificate` calls optimal.
    """

    instance: Instance
    alpha: Array
    b: float
    certificate: Certificate

    def __init__(
        self, instance: Instance, alpha: ArrayLike, b: float | None = None, tol: float = DEFAULT_TOL
    ) -> None:
        alpha = valid.vector("alpha", alpha, 2 * instance.n, "two multipliers for each row of X").copy()
        alpha.flags.writeable = False
        self.__dict__.update(instance=instance, alpha=alpha)
        if b is None:
            b = midpoint_intercept(self._w(instance.X), self.epsilon)
        self.__dict__.update(certificate=certify(instance, alpha, b, tol), b=float(b))

    @property
    def beta(self) -> Array:
        """β_i = α_i − α_{i+n}, the weight of row i in the surface (4)."""
        return self.alpha[: self.instance.n] - self.alpha[self.instance.n :]

    @property
    def support(self) -> Indices:
        """The indices of the rows with β_i ≠ 0."""
        return np.flatnonzero(self.beta)

    @property
    def support_vectors(self) -> Array:
        """The rows with β_i ≠ 0. The shift c is one more kernel term."""
        return self.instance.X[self.support]

    @property
    def epsilon(self) -> float:
        """ε = t w·φ(c) − 1. If positive, points with |f| ≤ ε cost nothing."""
        return float(self.instance.t * self._w(self.instance.c[None])[0] - 1)

    @property
    def objective(self) -> float:
        """The primal value; ``certificate.dual`` bounds the optimum from below."""
        return self.certificate.primal

    @property
    def w_norm(self) -> float:
        """‖w‖, the reciprocal of the margin."""
        return self._w.norm

    def decision_function(self, Z: ArrayLike) -> Array:
        """f(z) of (4) for each row. The surface is f = 0."""
        return self._surface(valid.matrix("Z", Z, self.instance.X.shape[1]))

    def distance(self, Z: ArrayLike) -> Array:
        """|f(z)| / ‖w‖ of (13)–(14): the distance from φ(z) to the surface in feature space."""
        return np.abs(self.decision_function(Z)) / self.w_norm

    @cached_property
    def _w(self) -> Expansion:
        centres = np.vstack([self.support_vectors, self.instance.c])
        weights = np.append(self.beta[self.support], self.instance.t * self.alpha.sum())
        return Expansion(self.instance.kernel, centres, weights, 0.0)

    @property
    def _surface(self) -> Expansion:
        return Expansion(self._w.kernel, self._w.centres, self._w.weights, self.b)

    def __repr__(self) -> str:
        return (
            f"<Solution: objective {self.objective:.8g}, b {self.b:.6g}, epsilon {self.epsilon:.6g}, "
            f"{len(self.support)} support vectors, gap {self.certificate.gap:.2g}, "
            f"{'optimal' if self.certificate.optimal else 'NOT optimal'}>"
        )


def midpoint_intercept(w_dot_phi: Array, epsilon: float) -> float:
    """The middle of the optimal b, which lie between the two central values of −w·φ(x_i) ± ε."""
    return -float(np.median(np.concatenate([w_dot_phi - epsilon, w_dot_phi + epsilon])))


def unmet_hard_margin() -> ValueError:
    return ValueError(
        "C=inf asks for a hard margin that cannot be met: in float64 no hyperplane separates the "
        "shifted copies. Use a finite C, a larger t or another shift c"
    )


def precision_advice(instance: Instance, largest_multiplier: float = 0.0) -> str:
    """What to tell the user if the problem is too badly scaled for float64; otherwise nothing."""
    name, size = ("max α", largest_multiplier) if instance.hard_margin else ("C", instance.C)
    product = size * diagonal(instance.kernel, instance._X_and_c).max()
    if product < FLOAT64_LIMIT / 10:
        return ""
    return (
        f" {name} · max K is {product:.1g}, and float64 cannot certify much past {FLOAT64_LIMIT:g}: "
        "rescale the data (standardise the columns, say) or lower C."
    )


def warn_unless_certified(solution: Solution) -> Solution:
    if not solution.certificate.optimal:
        advice = precision_advice(solution.instance, solution.alpha.max())
        warnings.warn(f"The answer is {solution.certificate}.{advice}", NotCertifiedWarning, stacklevel=3)
    return solution
