"""What the variables of a primal model, and those of a dual one, say about the surface."""

from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import numpy as np

from .._kernels import diagonal
from .._problem import Instance, Solution, fitted_surface
from .._surface import Surface
from ._conic import ConicAnswer
from ._coordinates import Coordinates
from ._factor import LEFT_OUT


@dataclass
class Primal:
    instance: Instance
    coordinates: Coordinates
    w: Any  # cvxpy variables, whose values have no useful type
    b: Any

    @property
    def variables(self) -> list[cp.Variable]:
        return [self.w, self.b]

    @property
    def epsilon(self) -> Any:
        shift = self.instance.shift
        return self.instance.t * shift.weights @ self.coordinates.phi(shift.points) @ self.w - 1

    def surface(self, constraints: dict[str, cp.Constraint]) -> Surface:
        centres, weights = self.coordinates.expand(self.w.value)
        return fitted_surface(self.instance, centres, weights, float(self.b.value), self.epsilon.value)

    def rounding(self, surface: Surface, conic: ConicAnswer, objective: float) -> float:
        """The share of the objective that may be lost between the true kernel and the coordinates."""
        points = self.coordinates.points
        stated = self.coordinates.phi(points) @ self.w.value + self.b.value
        drift = np.abs(surface(points) - stated).max() / max(np.abs(stated).max(), 1)  # a margin is 1
        # Along what the factor leaves out, w could answer the constraints' pull, and gain this much.
        pull, curvature = conic.pull_on(self.w)
        return float(2 * drift + LEFT_OUT * pull**2 / (2 * curvature * objective))


@dataclass
class Dual:
    instance: Instance
    alpha: Any

    @property
    def variables(self) -> list[cp.Variable]:
        return [self.alpha]

    @property
    def epsilon(self) -> Any:
        instance, t = self.instance, self.instance.t
        return (
            t * (instance.y * np.tile(instance.shift_dots, 2) + t * instance.shift_squared) @ self.alpha - 1
        )

    def surface(self, constraints: dict[str, cp.Constraint]) -> Surface:
        """b is the multiplier of Σyα = 0, and a dual without that constraint has b = 0."""
        b = constraints["balance"].dual_value if "balance" in constraints else 0.0
        return Solution(self.instance, self.alpha.value, float(b)).surface

    def rounding(self, surface: Surface, conic: ConicAnswer, objective: float) -> float:
        """The share of the objective that lies in what the Gram matrix's factor leaves out."""
        instance = self.instance
        norms = np.sqrt(diagonal(instance.kernel, instance.X)) + abs(instance.t) * instance.shift_squared**0.5
        return float(LEFT_OUT * (np.abs(self.alpha.value) @ np.tile(norms, 2)) ** 2 / (2 * objective))
