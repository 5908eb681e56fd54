"""What every model here shares: the terms that a hard margin drops, names, and the call to a solver."""

import contextlib
import math
import warnings
from typing import Any

import cvxpy as cp

# Far tighter than Clarabel's 1e-8: the certificate multiplies each error in a margin by C.
CLARABEL_OPTIONS = {"tol_gap_abs": 1e-14, "tol_gap_rel": 1e-12, "tol_feas": 1e-12}


def slack_terms(size: int, C: float) -> tuple[Any, Any, dict[str, cp.Constraint]]:
    """ξ, its price CΣξ and the constraint ξ ≥ 0. All three vanish when C is infinite."""
    if math.isinf(C):
        return 0.0, 0.0, {}
    xi = cp.Variable(size, name="xi")
    return xi, C * cp.sum(xi), {"slack": xi >= 0}


def box(alpha: cp.Variable, C: float) -> dict[str, cp.Constraint]:
    """0 ≤ α ≤ C, as constraints whose dual values can be read."""
    return {"lower": alpha >= 0} if math.isinf(C) else {"lower": alpha >= 0, "upper": alpha <= C}


def solve_precisely(problem: cp.Problem, solver: str = cp.CLARABEL, **options: Any) -> None:
    """Solve to the last digits if the solver can. The caller judges the answer, whatever its status."""
    options = {"solver": solver, "warm_start": False} | options  # or cvxpy reuses the last solve's settings
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Solution may be inaccurate")
        if solver.upper() == cp.CLARABEL:
            with contextlib.suppress(cp.SolverError):  # chasing those digits, it can lose a good answer
                problem.solve(**CLARABEL_OPTIONS | options)
                return
        problem.solve(**options)


class NamedProblem:
    """A `cvxpy.Problem`, with its variables and constraints by name."""

    def __init__(self, objective: cp.Minimize | cp.Maximize, constraints: dict[str, cp.Constraint]) -> None:
        self.problem = cp.Problem(objective, list(constraints.values()))
        self.constraints = constraints
        self.variables = {variable.name(): variable for variable in self.problem.variables()}

    def __str__(self) -> str:
        return str(self.problem)

    def _multipliers(self, solver: str, options: dict[str, Any]) -> Any:
        """α as the solver left it, or None if it left none."""
        solve_precisely(self.problem, solver, **options)
        if self.problem.status not in cp.settings.SOLUTION_PRESENT:
            return None
        return (
            self.variables["alpha"].value
            if "alpha" in self.variables
            else self.constraints["margin"].dual_value
        )
