"""Judge an answer from first principles. Nothing here is shared with a solver but the kernel."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .._kernels import kernel_sum
from .._support import valid
from ._instance import Instance

DEFAULT_TOL = 1e-6
# Well above the rounding of a sum of multipliers, and too small to hide a gap of DEFAULT_TOL.
# It does not grow with `tol`: the dual value of infeasible multipliers bounds nothing.
FEASIBILITY_TOL = 1e-8


@dataclass(frozen=True)
class Certificate:
    """How far an answer is from optimal.

    Attributes
    ----------
    primal, dual : float
        Upper and lower bounds on the optimum, if the multipliers are feasible.
    gap : float
        (primal − dual) / primal; infinite if a hard margin is not separated at all.
    residuals : dict
        The KKT conditions, each zero at the optimum and free of units:

        - ``primal_feasibility``: how far the least functional margin is below 1 (hard margin only;
          a soft margin takes up the shortfall as slack),
        - ``dual_feasibility``: the largest violation of 0 ≤ α ≤ C, over max |α|,
        - ``stationarity``: |Σ y α| / Σ |α|, the condition for b (that for w holds by construction),
        - ``complementarity``: Σ α (margin − 1)₊ + Σ (C − α) ξ, over the primal value.
    tol : float
        The largest gap that counts as optimal.
    """

    primal: float
    dual: float
    gap: float
    residuals: dict[str, float]
    tol: float

    @property
    def feasible(self) -> bool:
        """Whether the multipliers meet 0 ≤ α ≤ C and Σ y α = 0."""
        return not self._infeasibilities()

    @property
    def optimal(self) -> bool:
        """Whether the multipliers are feasible and the gap is within `tol`."""
        return self.feasible and abs(self.gap) <= self.tol

    def _infeasibilities(self) -> list[str]:
        return [
            f"{name} {self.residuals[name]:.2g} exceeds {FEASIBILITY_TOL:g}"
            for name in ("dual_feasibility", "stationarity")
            if not self.residuals[name] <= FEASIBILITY_TOL
        ]

    def __str__(self) -> str:
        relation = "within" if abs(self.gap) <= self.tol else "exceeds"
        findings = [*self._infeasibilities(), f"gap {self.gap:.3g} {relation} tolerance {self.tol:g}"]
        residuals = ", ".join(f"{name} {value:.2g}" for name, value in self.residuals.items())
        return f"{'optimal' if self.optimal else 'not optimal'}: {'; '.join(findings)} ({residuals})"


def certify(instance: Instance, alpha: ArrayLike, b: float, tol: float = DEFAULT_TOL) -> Certificate:
    """Judge anyone's answer to an instance by its duality gap and KKT residuals.

    The cost is n kernel values for each support vector, taken in blocks.

    Parameters
    ----------
    instance : Instance
    alpha : array of shape (2n,)
        The multipliers, those of the copies shifted up first.
    b : float
        The intercept. Any optimal one is accepted.
    tol : float
        The largest relative gap that counts as optimal.
    """
    n, t, C, y = instance.n, instance.t, np.tile(instance.prices, 2), instance.y
    alpha = valid.vector("alpha", alpha, 2 * n, "two multipliers for each row of X")
    b, tol = valid.number("b", b), valid.positive("tol", tol)

    # w = Σ α y (φ(x) + y tφ(c)), collected into one weight for each point and one for c.
    points, weights = (
        instance.points,
        np.append(alpha[:n] - alpha[n:], t * alpha.sum() * instance.shift.weights),
    )
    w_dot = kernel_sum(instance.kernel, points, points[weights != 0], weights[weights != 0])
    w_squared = float(weights @ w_dot)
    margins = y * (np.tile(w_dot[:n], 2) + y * t * (instance.shift.weights @ w_dot[n:]) + b)
    shortfall, excess = np.maximum(1 - margins, 0), np.maximum(margins - 1, 0)

    if instance.hard_margin:
        least = float(margins[C > 0].min())  # (w, b) / least is feasible
        primal = w_squared / (2 * least**2) if least > 0 else math.inf
        slackness = np.abs(alpha) @ (excess + shortfall)
    else:
        primal = w_squared / 2 + float(C @ shortfall)
        slackness = np.abs(alpha) @ excess + np.abs(C - alpha) @ shortfall
    dual = float(alpha.sum()) - w_squared / 2
    bounded = 0 < primal < math.inf
    sizes = np.abs(alpha) if alpha.any() else np.ones(1)
    residuals = {
        "primal_feasibility": float(shortfall[C > 0].max()) if instance.hard_margin else 0.0,
        "dual_feasibility": float(max(0.0, -alpha.min(), (alpha - C).max()) / sizes.max()),
        "stationarity": float(abs(weights[:n].sum()) / sizes.sum()),
        "complementarity": float(slackness / primal) if bounded else math.inf,
    }
    return Certificate(primal, dual, (primal - dual) / primal if bounded else math.inf, residuals, tol)
