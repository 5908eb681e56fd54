"""How hard a check searches, and the record of what it has seen."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import svml_theory
from svml_theory import Instance, NotCertifiedWarning, Solution
from svml_theory.symbolic import Decision

from .pasting import as_code

Solver = Callable[[Instance], Any]

_SOLVED: dict[str, Solution] = {}  # many checks draw the same instances


@dataclass(frozen=True)
class Profile:
    name: str = "default"
    cases: int = 60
    solved_cases: int = 20
    seed: int = 0
    shrink: bool = True
    conjecture: bool = False  # a user's own check, and not one of the suite's
    tol: float = 1e-6  # the gap within which a user's solver must come
    general: bool = True  # whether the solver takes any Shift, and row weights


THOROUGH = Profile("thorough", cases=2000, solved_cases=300)
CONJECTURE = Profile(cases=300, solved_cases=300, conjecture=True)
THOROUGH_CONJECTURE = Profile("thorough", cases=3000, solved_cases=3000, conjecture=True)


class Undecided(AssertionError):
    """A check found neither that its statement holds nor that it fails."""


class NotCertified(AssertionError):
    """A solver's answer is not optimal, so no claim can be tried on it."""

    def __init__(self, solution: Solution | None) -> None:
        super().__init__(str(solution.certificate) if solution else "the hard margin cannot be met")
        self.solution = solution


@dataclass
class Evidence:
    """What one check has seen. It makes the comparisons, so that it can keep the largest error."""

    profile: Profile = Profile()
    solver: Solver | None = None  # None: our own
    cases: int = 0
    largest_error: float = 0.0
    findings: list[str] = field(default_factory=list)
    decision: Decision | None = None
    last_case: Any = None
    sizes: list[int] = field(default_factory=list)  # the rows of each instance that passed
    uncertified: int = 0  # instances of a conjecture that were left out

    def close(
        self, actual: ArrayLike, expected: ArrayLike, *, tol: float, scale: float = 1.0, what: str = "close"
    ) -> None:
        """Assert that `actual` is within tol · scale of `expected`."""
        self.at_most(np.abs(np.subtract(actual, expected)), 0.0, tol=tol, scale=scale, what=what)

    def at_most(
        self, value: ArrayLike, bound: ArrayLike, *, tol: float, scale: float = 1.0, what: str = "at_most"
    ) -> None:
        """Assert value ≤ bound + tol · scale."""
        excess = float(np.max(np.subtract(value, bound), initial=0.0))
        error = excess / scale if excess else 0.0
        if not error <= tol:
            raise AssertionError(f"{what}: relative error {error:.3g} exceeds {tol:.3g}")
        self.largest_error = max(self.largest_error, error)

    def solve(self, instance: Instance) -> Solution:
        """The solver's answer, which must be certified before any claim is tried on it."""
        if self.solver is not None:
            self.last_case = instance
            solution = self._answer_of(self.solver, instance)
        elif self.profile.conjecture:
            solution = _quickly_solved(instance)
        else:
            solution = _reference(instance)
        if not solution.certificate.optimal:
            raise NotCertified(solution)
        return solution

    def _answer_of(self, solver: Solver, instance: Instance) -> Solution:
        answer = solver(instance)
        try:
            alpha, b = (answer.alpha, answer.b) if isinstance(answer, Solution) else answer
        except (TypeError, ValueError):
            raise AssertionError(f"the solver must return (alpha, b), not {type(answer).__name__}") from None
        if b is None:
            raise AssertionError("the solver must return (alpha, b), but b is None")
        try:
            return Solution(instance, alpha, b, self.profile.tol)
        except (TypeError, ValueError) as error:
            raise AssertionError(f"its answer cannot be judged: {error}") from None


def _reference(instance: Instance) -> Solution:
    from svml_theory.models import kernel_dual  # cvxpy is slow to import, and a conjecture does not need it

    key = as_code(instance)
    if key not in _SOLVED:
        _SOLVED[key] = kernel_dual(instance).solve()
    return Solution(instance, _SOLVED[key].alpha, _SOLVED[key].b)


def _quickly_solved(instance: Instance) -> Solution:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", NotCertifiedWarning)  # the caller reads the certificate
        try:
            return svml_theory.solve(instance)
        except ValueError:
            if instance.hard_margin:
                raise NotCertified(None) from None
            raise
