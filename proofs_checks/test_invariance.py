"""invariance (beyond the slides).

Statement. The surface is unchanged by t → −t (f changes sign), by (K_o, C) → (aK_o, C/a), and by the
order of the rows.

Assumptions. b is the midpoint of the optimal ones, and c stays the same vector.
"""

from dataclasses import replace

import numpy as np
from hypothesis import strategies as st

import svml_theory
from svml_theory import Linear, Solution

from .accuracy import w_error
from .harness import for_all, for_all_solved
from .oracles import FeatureSpace
from .strategies import HAND_SOLVED, instances, powers_of_ten

WIDE_CHOICE_OF_B = HAND_SOLVED[2][0]


def assert_same_f(first, second, evidence, *, sign=1, a=1.0, stretch=1.0):
    """The second problem has the kernel aK, on inputs that are `stretch` times longer."""
    space = FeatureSpace(first.instance)
    f = Solution(first.instance, first.alpha).decision_function(space.Z)
    g = Solution(second.instance, second.alpha).decision_function(stretch * space.Z)
    # The error in w enters through φ(z), and through the midpoint by a shifted point.
    tol = 2 * (w_error(first) + np.sqrt(a) * w_error(second)) / first.w_norm
    evidence.close(f, sign * g, tol=tol, scale=first.w_norm * space.size, what="f")


@for_all_solved(instances(), WIDE_CHOICE_OF_B)
def test_the_sign_of_t(solution, evidence):
    flipped = evidence.solve(replace(solution.instance, t=-solution.instance.t))
    assert_same_f(solution, flipped, evidence, sign=-1)


@for_all_solved(instances(), WIDE_CHOICE_OF_B)
def test_the_order_of_the_rows(solution, evidence):
    X = solution.instance.X
    shuffled = replace(solution.instance, X=X[np.random.default_rng(1).permutation(len(X))][::-1])
    assert_same_f(solution, evidence.solve(shuffled), evidence)


@for_all_solved(instances(st.just(Linear())))
def test_the_units_of_linear_data(solution, evidence):
    old = solution.instance
    stretched = evidence.solve(replace(old, X=30 * old.X, c=30 * old.c, C=old.C / 900))
    assert_same_f(solution, stretched, evidence, a=900, stretch=30)


@for_all(st.tuples(instances(), powers_of_ten(-3, 3)))
def test_the_scale_of_any_kernel(case, evidence):
    instance, a = case
    scaled = replace(instance, kernel=lambda X, Z: a * instance.kernel(X, Z), C=instance.C / a)
    assert_same_f(svml_theory.solve(instance), svml_theory.solve(scaled), evidence, a=a)
