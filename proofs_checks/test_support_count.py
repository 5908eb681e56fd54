"""support-count.

Statement. The number of support vectors is at most n + 1.

Assumption that the slides do not state. "Support vectors" are the kernel terms of (4): the rows with
β_i ≠ 0, and c. In the usual sense, points with a non-zero multiplier, there can be 2n.
"""

import numpy as np
import sympy as sp

from svml_theory import solve

from .accuracy import summed_size
from .harness import exact, for_all_solved
from .oracles import ROUNDING_TOL, FeatureSpace
from .strategies import HAND_SOLVED, any_instances
from .symbols import is_zero


@exact
def test_both_copies_of_a_row_collect_into_its_own_term_and_that_of_c():
    up, down, t, K_x, K_c = sp.symbols("up down t K_x K_c")
    assert is_zero(up * (K_x + t * K_c) - down * (K_x - t * K_c) - (up - down) * K_x - (up + down) * t * K_c)


@for_all_solved(any_instances)
def test_the_support_vectors_and_c_carry_the_whole_surface(solution, evidence):
    instance, space = solution.instance, FeatureSpace(solution.instance)
    terms = np.vstack([solution.support_vectors, instance.c])
    weights = np.append(solution.beta[solution.support], instance.t * solution.alpha.sum())
    assert len(terms) <= instance.n + 1
    evidence.close(
        instance.kernel(space.Z, terms) @ weights,
        space.z @ space.w(solution.alpha),
        tol=ROUNDING_TOL,
        scale=summed_size(solution) * space.size,
        what="the surface from n + 1 terms",
    )


@exact
def test_counterexample_two_points_need_four_multipliers():
    C, w, b = sp.Rational(1, 8), sp.Rational(1, 2), sp.Rational(-1, 4)
    copies = [(x + y, y) for y in (1, -1) for x in (0, 1)]  # X = 0, 1 and c = t = 1
    slack = [1 - y * (w * x + b) for x, y in copies]
    assert w == sum(C * y * x for x, y in copies)
    assert w**2 / 2 + C * sum(slack) == 4 * C - w**2 / 2  # no gap, so α = C is optimal
    assert min(slack) > 0  # and it is the only optimum: positive slack forces α = C
    assert np.count_nonzero(solve(HAND_SOLVED[2][0]).alpha) == 4
