"""An SVML problem in cvxpy, and the path from a solver's output to a certified `Solution`."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import cvxpy as cp
import numpy as np

from .._kernels import diagonal
from .._problem import (
    DEFAULT_TOL,
    Instance,
    Solution,
    precision_advice,
    unmet_hard_margin,
    warn_unless_certified,
)
from .._support import Array, valid
from ._finish import finish
from ._parts import NamedProblem


class Model(NamedProblem):
    """One of the four SVML problems, as the functions of this package return it.

    Attributes
    ----------
    instance : Instance
    problem : cvxpy.Problem
        The problem as its formula states it: print it, solve it, or build on its parts.
    variables, constraints : dict
        Those parts, by name.
    """

    def __init__(
        self,
        instance: Instance,
        objective: cp.Minimize | cp.Maximize,
        constraints: dict[str, cp.Constraint],
        build: Callable[[Instance], "Model"],
    ) -> None:
        super().__init__(objective, constraints)
        self.instance, self._build = instance, build

    def solve(self, solver: str = cp.CLARABEL, *, tol: float = DEFAULT_TOL, **options: Any) -> Solution:
        """Solve `problem` and certify the answer, whatever status the solver reports.

        The solver's multipliers are finished on their active set, so that those off the support are
        exactly zero. If the answer is not certified and you gave no options, the same problem is
        tried again in other units; the values of `variables` stay those of the first attempt.

        Parameters
        ----------
        solver : str
            Any cvxpy solver for quadratic programs.
        tol : float
            The largest relative gap that counts as optimal.
        **options
            Passed to `cvxpy.Problem.solve`.

        Raises
        ------
        ValueError
            If a hard margin cannot be met.
        cvxpy.SolverError
            If the solver returns no answer.

        Warns
        -----
        NotCertifiedWarning
            If the answer does not pass `certify`.
        """
        instance, tol = self.instance, valid.positive("tol", tol)
        if solver.upper() not in cp.installed_solvers():
            raise ValueError(f"solver must be one of {cp.installed_solvers()}, not {solver!r}")
        answers, statuses = [], []
        for model, unit in [(self, 1.0)] if options else self._in_several_units():
            with contextlib.suppress(cp.SolverError):
                alpha = model._multipliers(solver, options)
                statuses.append(model.problem.status)
                if alpha is not None and np.isfinite(alpha).all():
                    answers.append(finish(instance, alpha * unit, tol))
                    if answers[-1].certificate.optimal:
                        return answers[-1]
        best = min(answers, key=lambda a: (not a.certificate.feasible, abs(a.certificate.gap)), default=None)
        separated = best is not None and np.isfinite(best.certificate.gap)
        if (
            instance.hard_margin
            and not separated
            and (not options or set(statuses) & {*cp.settings.INF_OR_UNB})
        ):
            raise unmet_hard_margin()
        if best is None:
            raise cp.SolverError(f"{solver} found no answer.{precision_advice(instance)}")
        return warn_unless_certified(best)

    def _in_several_units(self) -> Iterator[tuple["Model", float]]:
        """(K, C) → (aK, C/a) divides α by a and changes nothing else, but solvers care about the scale."""
        yield self, 1.0
        instance = self.instance
        norms = diagonal(instance.kernel, instance.points)
        typical = min(instance.C, 1 / (instance.t**2 * instance.shift_squared))
        for a in (typical, 1 / norms.max(), np.sqrt(typical / norms.max()), 1e3 * typical):
            yield self._build(replace(instance, kernel=_Scaled(instance.kernel, a), C=instance.C / a)), a


@dataclass(frozen=True)
class _Scaled:
    kernel: Any
    a: float

    def __call__(self, X: Array, Z: Array) -> Array:
        return self.a * self.kernel(X, Z)

    def features(self, X: Array) -> Array:
        return np.sqrt(self.a) * self.kernel.features(X)
