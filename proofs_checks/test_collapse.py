"""collapse (beyond the slides).

Statement. w is never zero. Every α equals C exactly when
C ≤ 1/[n|t|(2|t| K_o(c,c) + max K_o(x_i,c) − min K_o(x_i,c))].

Assumptions. tφ(c) ≠ 0, which `Instance` enforces.
"""

from dataclasses import replace

import numpy as np
from hypothesis import strategies as st

import svml_theory
from svml_theory._problem import collapse_threshold

from .accuracy import gap
from .harness import for_all, for_all_solved
from .oracles import ROUNDING_TOL, FeatureSpace
from .strategies import between, instances


def at_threshold_times(instance, factor):
    return replace(instance, C=factor * collapse_threshold(instance))


@for_all(instances())
def test_w_is_never_zero(instance, evidence):
    # With w = 0 the two copies of a row have slacks that add up to at least 2.
    assert svml_theory.solve(instance).objective < 2 * instance.n * instance.C


@for_all(instances())
def test_the_threshold_is_where_the_last_copy_reaches_the_margin(instance, evidence):
    # α = C is optimal iff some b leaves every margin at most 1, and the margins grow in proportion to C.
    space = FeatureSpace(instance)
    values = space.y * (space.shifted @ space.w(np.full(2 * instance.n, collapse_threshold(instance))))
    least_worst_margin = (values[: instance.n].max() + values[instance.n :].max()) / 2
    cancellation = (space.size / np.linalg.norm(space.shift)) ** 2
    evidence.close(
        least_worst_margin, 1, tol=ROUNDING_TOL * cancellation, scale=1, what="margin at the threshold"
    )


@for_all_solved(st.builds(at_threshold_times, instances(), between(0.01, 0.9)))
def test_below_it_every_multiplier_is_c(solution, evidence):
    # Each copy has a slack of at least 0.1 there, so lowering its α by δ costs the dual 0.1 δ.
    missing = np.sum(solution.instance.C - solution.alpha)
    evidence.close(missing, 0, tol=10 * gap(solution), scale=solution.objective, what="sum of C - alpha")


@for_all_solved(st.builds(at_threshold_times, instances(), between(1.5, 10)))
def test_above_it_some_multiplier_is_not(solution, evidence):
    assert solution.alpha.min() < solution.instance.C
