"""The three kinds of check, and the record of what each one tried.

A check is a test function in a claim's file, under one of these decorators:

- `exact`: a proof or a counterexample in exact arithmetic,
- `for_all(strategy)`: a numerical check on generated cases,
- `for_all_solved(strategy)`: the same on solved instances. Only these depend on a solver.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import hypothesis
import numpy as np
from hypothesis.strategies import SearchStrategy
from numpy.typing import ArrayLike

from svml_theory import Instance, Solution
from svml_theory.models import kernel_dual

Solver = Callable[[Instance], Any]
Check = Callable[["Evidence"], None]


@dataclass(frozen=True)
class Profile:
    cases: int = 60
    solved_cases: int = 20
    seed: int = 0
    shrink: bool = True


THOROUGH = Profile(cases=2000, solved_cases=300)
CASES_PER_EDGE = 3


class WithEdges(NamedTuple):
    """A strategy, and narrower ones that are each sure of a few cases on top of the profile's."""

    anywhere: SearchStrategy[Any]
    edges: list[SearchStrategy[Any]]


@dataclass
class Evidence:
    """What one check has seen. It makes the comparisons, so that it can keep the largest error."""

    profile: Profile = Profile()
    solver: Solver | None = None  # None: our reference model
    cases: int = 0
    largest_error: float = 0.0
    findings: list[str] = field(default_factory=list)
    last_instance: Instance | None = None

    def close(self, actual: ArrayLike, expected: ArrayLike, *, tol: float, scale: float, what: str) -> None:
        """Assert |actual − expected| ≤ tol · scale."""
        self.at_most(np.abs(np.subtract(actual, expected)), 0.0, tol=tol, scale=scale, what=what)

    def at_most(self, value: ArrayLike, bound: ArrayLike, *, tol: float, scale: float, what: str) -> None:
        """Assert value ≤ bound + tol · scale."""
        excess = float(np.max(np.subtract(value, bound), initial=0.0))
        error = excess / scale if excess else 0.0
        if not error <= tol:
            raise AssertionError(f"{what}: relative error {error:.3g} exceeds {tol:.3g}")
        self.largest_error = max(self.largest_error, error)

    def solve(self, instance: Instance) -> Solution:
        """The solver's answer, which must be certified before any claim is tried on it."""
        self.last_instance = instance
        if self.solver is None:
            solution = kernel_dual(instance).solve()
        else:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # the certificate judges, not the solver's own doubts
                answer = self.solver(instance)
            alpha, b = (answer.alpha, answer.b) if isinstance(answer, Solution) else answer
            if b is None:
                raise AssertionError("the solver must return (alpha, b), but b is None")
            solution = Solution(instance, alpha, b)
        if not solution.certificate.optimal:
            raise AssertionError(str(solution.certificate))
        return solution


def exact(proof: Callable[..., None]) -> Check:
    """A check in integers, rationals or symbols. It takes `evidence` only if it has findings to report."""

    def check(evidence: Evidence) -> None:
        proof(*[evidence][: proof.__code__.co_argcount])
        evidence.cases += 1

    return _named(check, proof, "exact")


def for_all(
    strategy: SearchStrategy[Any] | WithEdges, *pinned: Any, solves: bool = False
) -> Callable[[Callable[[Any, Evidence], None]], Check]:
    """Try `body(case, evidence)` on the pinned cases, and on as many generated ones as the profile says.

    A body that `solves` support vector problems of its own gets as many cases as `for_all_solved` does.
    """

    anywhere, edges = strategy if isinstance(strategy, WithEdges) else (strategy, [])

    def decorate(body: Callable[[Any, Evidence], None]) -> Check:
        def check(evidence: Evidence) -> None:
            count = evidence.profile.solved_cases if solves else evidence.profile.cases
            _search(lambda case: body(case, evidence), anywhere, pinned, count, evidence)
            for edge in edges:
                _search(lambda case: body(case, evidence), edge, (), CASES_PER_EDGE, evidence)

        return _named(check, body, "numerical")

    return decorate


def for_all_solved(
    strategy: SearchStrategy[Instance], *pinned: Instance
) -> Callable[[Callable[[Solution, Evidence], None]], Check]:
    """Like `for_all`, but `body` gets the certified solution of each instance."""

    def decorate(body: Callable[[Solution, Evidence], None]) -> Check:
        def check(evidence: Evidence) -> None:
            count = evidence.profile.solved_cases
            _search(
                lambda instance: body(evidence.solve(instance), evidence), strategy, pinned, count, evidence
            )

        return _named(check, body, "solved")

    return decorate


def _search(
    attempt: Callable[[Any], None],
    strategy: SearchStrategy[Any],
    pinned: tuple[Any, ...],
    count: int,
    evidence: Evidence,
) -> None:
    phases = [hypothesis.Phase.generate, *[hypothesis.Phase.shrink] * evidence.profile.shrink]

    # Every setting is explicit: Hypothesis changes its defaults when it finds itself in CI.
    @hypothesis.seed(evidence.profile.seed)
    @hypothesis.settings(
        parent=hypothesis.settings.get_profile("default"),
        max_examples=count,
        phases=phases,
        deadline=None,
        database=None,
        report_multiple_bugs=False,
        suppress_health_check=[hypothesis.HealthCheck.too_slow],
    )
    @hypothesis.given(case=strategy)
    def run(case: Any) -> None:
        attempt(case)
        evidence.cases += 1

    run()  # generated cases come first, because a failure among them shrinks to a small one
    for case in pinned:
        attempt(case)
        evidence.cases += 1


def _named(check: Check, body: Callable[..., None], kind: str) -> Check:
    # Not functools.wraps: pytest would follow it, and take the body's arguments for fixtures.
    check.__name__, check.__doc__, check.__module__ = body.__name__, body.__doc__, body.__module__
    check.__dict__.update(kind=kind, body=body)
    return check


def checks_in(module: Any) -> dict[str, Check]:
    return {
        name: value for name, value in vars(module).items() if name.startswith("test_") and callable(value)
    }
