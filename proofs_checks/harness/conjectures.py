"""Search for a small counterexample to a user's conjecture, and do not mistake rounding for one."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import hypothesis

from svml_theory import Instance, Solution

from .evidence import Evidence, NotCertified, Undecided

__tracebackhide__ = True  # pytest shows the check's own lines
NUDGE = 1e-6  # a certificate allows a gap of this size, so it vouches for no finer detail of a solution
FEW_ROWS = 20  # a counterexample with more is worth another search
SMALLER = (0.4, 0.85)  # the share of its rows that the instances of that search have

Body = Callable[[Solution, Evidence], None]
TryAll = Callable[[Callable[[Instance], None]], None]


def try_conjecture(body: Body, try_all: TryAll, evidence: Evidence) -> None:
    """Raise AssertionError for a clear counterexample, and Undecided if there are only doubtful ones.

    Many solutions have ε = 0, say, and compute it as 1e-15. That does not refute ε ≤ 0, and the search
    would shrink to it. So a failure is clear only if it survives scaling the solution either way.
    """
    try:
        doubtful = _search(body, try_all, evidence)
    except AssertionError as failure:
        raise _smallest(failure, body, try_all, evidence) from None
    if doubtful:
        evidence.last_case = min(doubtful, key=lambda instance: instance.n)
        raise Undecided(
            f"it failed on {len(doubtful)} instances, but on none once the solution was scaled by "
            f"1 + {NUDGE:g} or by 1 - {NUDGE:g}. That may be rounding: give the comparison a tolerance"
        )


def _search(
    body: Body, try_all: TryAll, evidence: Evidence, fewest: float = 0, most: float = math.inf
) -> list[Instance]:
    """Try the instances with so many rows. Raises for a clear failure, and returns the doubtful ones."""
    doubtful = []

    def attempt(instance: Instance) -> None:
        if not fewest <= instance.n <= most:
            return
        try:
            solution = evidence.solve(instance)
            body(solution, evidence)
        except NotCertified:
            evidence.uncertified += 1
            hypothesis.assume(not hypothesis.currently_in_test_context())
        except AssertionError:
            if all(_fails(body, _scaled(solution, 1 + by), evidence) for by in (NUDGE, -NUDGE)):
                raise
            doubtful.append(instance)
        else:
            evidence.sizes.append(instance.n)

    try_all(attempt)
    return doubtful


def _smallest(failure: AssertionError, body: Body, try_all: TryAll, evidence: Evidence) -> AssertionError:
    """Shrinking changes one choice at a time, and fewer rows may need another σ too. So search afresh."""
    profile, smallest = evidence.profile, evidence.last_case
    while profile.shrink and smallest.n > FEW_ROWS:
        evidence.profile = replace(evidence.profile, seed=evidence.profile.seed + 1)
        try:
            _search(body, try_all, evidence, *(share * smallest.n for share in SMALLER))
        except AssertionError as another:
            failure, smallest = another, evidence.last_case
        except Exception:  # an error elsewhere does not undo the counterexample
            break
        else:
            break
    evidence.profile, evidence.last_case = profile, smallest
    return failure


def _scaled(solution: Any, factor: float) -> Any:
    if not isinstance(solution, Solution):  # a Program's answer
        return solution.scaled(factor)
    return Solution(solution.instance, factor * solution.alpha, factor * solution.b)


def _fails(body: Body, solution: Solution, evidence: Evidence) -> bool:
    try:
        body(solution, replace(evidence, findings=[]))
    except AssertionError:
        return True
    return False
