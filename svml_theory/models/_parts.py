"""What every model here shares: the terms that a hard margin drops, names, and the call to a solver."""

import contextlib
import warnings
from collections.abc import Iterator
from typing import Any

import cvxpy as cp
import numpy as np

from .._support import Array

# Far tighter than Clarabel's 1e-8: the certificate multiplies each error in a margin by C.
CLARABEL_OPTIONS = {"tol_gap_abs": 1e-14, "tol_gap_rel": 1e-12, "tol_feas": 1e-12}


def slack_terms(C: Array) -> tuple[Any, Any, dict[str, cp.Constraint]]:
    """ξ, its price ΣCξ and the constraint ξ ≥ 0, given each row's C. An infinite C allows no slack."""
    if np.isinf(C).all():
        return 0.0, 0.0, {}
    xi = cp.Variable(len(C), name="xi")
    if np.isinf(C).any():  # a hard margin, which rows of weight 0 may break for nothing
        return cp.multiply(C == 0, xi), 0.0, {"slack": xi >= 0}
    return xi, C @ xi, {"slack": xi >= 0}


def box(alpha: cp.Variable, C: Array) -> dict[str, cp.Constraint]:
    """0 ≤ α ≤ C, as constraints whose dual values can be read."""
    finite = np.flatnonzero(np.isfinite(C))
    return {"lower": alpha >= 0} | ({"upper": alpha[finite] <= C[finite]} if len(finite) else {})


def solver_name(solver: Any) -> str:
    """cvxpy's name for it. None is Clarabel, since cvxpy's own choice for these problems is too rough."""
    name = cp.CLARABEL if solver is None else str(solver).upper()
    if name not in cp.installed_solvers():
        raise ValueError(f"solver must be one of {cp.installed_solvers()}, not {solver!r}")
    return name


@contextlib.contextmanager
def ignoring_status() -> Iterator[None]:
    """The caller judges the answer, whatever the solver thinks of it."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Solution may be inaccurate")
        yield


def solve_precisely(problem: cp.Problem, solver: str = cp.CLARABEL, **options: Any) -> None:
    """Solve to the last digits if the solver can."""
    options = {"solver": solver, "warm_start": False} | options  # or cvxpy reuses the last solve's settings
    with ignoring_status():
        if solver == cp.CLARABEL:
            with contextlib.suppress(cp.SolverError):  # chasing those digits, it can lose a good answer
                problem.solve(**CLARABEL_OPTIONS | options)
                return
        problem.solve(**options)


def shortcoming(answer: Any) -> tuple[bool, float]:
    """A key that sorts answers from the nearest to being certified."""
    return not answer.certificate.feasible, abs(answer.certificate.gap) + answer.certificate.rounding


class NamedProblem:
    """A `cvxpy.Problem`, with its variables and constraints by name."""

    _HOW_TO_VARY = "solve your own problem with cvxpy; `extend`, on the four SVML models, also certifies it"

    def __init__(self, objective: cp.Minimize | cp.Maximize, constraints: dict[str, cp.Constraint]) -> None:
        self.problem = cp.Problem(objective, list(constraints.values()))
        self.constraints = constraints
        self.variables = {variable.name(): variable for variable in self.problem.variables()}
        self._as_built = self._parts()

    def __str__(self) -> str:
        return str(self.problem)

    def _parts(self) -> list[Any]:
        return [self.problem.objective, *self.problem.constraints, *self.constraints.values()]

    def _require_as_built(self) -> None:
        if [*map(id, self._parts())] != [*map(id, self._as_built)]:
            raise ValueError(
                "this model's `problem` or `constraints` has been changed, and it can only solve and certify "
                f"the problem that it was built with. Instead, {self._HOW_TO_VARY}"
            )

    def _ready_for(self, solver: Any) -> str:
        """The solver's name, once it is known to take this problem."""
        self._require_as_built()
        if (name := solver_name(solver)) != cp.CLARABEL:
            try:
                self.problem.get_problem_data(name)
            except cp.SolverError:
                raise cp.SolverError(
                    f"{name} cannot take this problem, which is quadratic or conic; use {cp.CLARABEL}"
                ) from None
        return name

    def _multipliers(self, solver: str, options: dict[str, Any]) -> Any:
        """α as the solver left it, or None if it left none."""
        solve_precisely(self.problem, solver, **options)
        if self.problem.status not in cp.settings.SOLUTION_PRESENT:
            return None
        is_dual = "alpha" in self.variables
        alpha = self.variables["alpha"].value if is_dual else self.constraints["margin"].dual_value
        return alpha if alpha is not None and np.isfinite(alpha).all() else None
