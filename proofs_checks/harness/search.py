"""Try a check on generated cases, and shrink a failing one. Hypothesis does both."""

from collections.abc import Callable
from functools import cached_property
from random import Random
from typing import Any, NamedTuple

import hypothesis
from hypothesis.internal.conjecture.providers import AVAILABLE_PROVIDERS, HypothesisProvider
from hypothesis.strategies import SearchStrategy

from .evidence import Profile

__tracebackhide__ = True  # pytest shows the check's own lines
CASES_PER_EDGE = 3
SEED_BITS = 32


class WithEdges(NamedTuple):
    """A strategy, and narrower ones that are each sure of a few cases on top of the profile's."""

    anywhere: SearchStrategy[Any]
    edges: list[SearchStrategy[Any]]


Cases = SearchStrategy[Any] | WithEdges


class EvenDraws(HypothesisProvider):
    """A backend whose cases are independent, with choices in a range that are even and fixed by the seed.

    Hypothesis's own varies earlier cases and favours small numbers, so a short run misses whole regions.
    It also borrows numbers from any source outside site-packages, so a checkout differs from an install.
    """

    @cached_property
    def even(self) -> Random:
        return Random(sum(self.draw_boolean() << bit for bit in range(SEED_BITS)))

    def draw_integer(self, min_value: int | None = None, max_value: int | None = None, **hints: Any) -> int:
        if min_value is None or max_value is None:
            return super().draw_integer(min_value, max_value, **hints)
        return self.even.randint(min_value, max_value)


AVAILABLE_PROVIDERS["svml"] = f"{__name__}.EvenDraws"


def search(attempt: Callable[[Any], None], cases: Cases, count: int, profile: Profile) -> None:
    """Call `attempt` on `count` cases, and on each edge. It raises for the smallest one that fails."""
    anywhere, edges = cases if isinstance(cases, WithEdges) else (cases, [])
    _run(attempt, anywhere, count, profile)
    for edge in edges:
        _run(attempt, edge, CASES_PER_EDGE, profile)


def _run(attempt: Callable[[Any], None], strategy: SearchStrategy[Any], count: int, profile: Profile) -> None:
    passed: dict[int, Any] = {}  # a strategy of a few fixed cases gives the same objects again and again

    # Every setting is explicit: Hypothesis changes its defaults when it finds itself in CI.
    @hypothesis.seed(profile.seed)
    @hypothesis.settings(
        parent=hypothesis.settings.get_profile("default"),
        backend="svml",
        max_examples=count,
        phases=[hypothesis.Phase.generate, *[hypothesis.Phase.shrink] * profile.shrink],
        deadline=None,
        database=None,
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(case=strategy)
    def run(case: Any) -> None:
        if id(case) not in passed:
            attempt(case)
            passed[id(case)] = case

    run()
