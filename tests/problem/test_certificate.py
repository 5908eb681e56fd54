import math
from dataclasses import replace

import pytest

from svml_theory import Instance, Linear, Solution, certify

TWO_POINTS = Instance([[0.0], [1.0]], [1.0], 1.0, 10.0, Linear())  # α = 2, 0, 0, 2 and b = −1


def test_the_answer_by_hand_is_optimal():
    certificate = certify(TWO_POINTS, [2, 0, 0, 2], -1)
    assert certificate.optimal
    assert (certificate.primal, certificate.dual, certificate.gap) == (2, 2, 0)
    assert set(certificate.residuals.values()) == {0}


def test_a_wrong_intercept_has_the_gap_worked_out_by_hand():
    certificate = certify(TWO_POINTS, [2, 0, 0, 2], -0.5)  # one copy has a slack of ½
    assert not certificate.optimal
    assert certificate.gap == pytest.approx(5 / 7)
    assert certificate.residuals["complementarity"] == pytest.approx(5 / 7)


@pytest.mark.parametrize(
    ("alpha", "residual"),
    [
        ([3, 0, 0, 2], "stationarity"),
        ([11, 0, 0, 11], "dual_feasibility"),
        ([2, -1, -1, 2], "dual_feasibility"),
    ],
)
def test_infeasible_multipliers_are_never_optimal(alpha, residual):
    certificate = certify(TWO_POINTS, alpha, -1, tol=1e9)
    assert not certificate.optimal
    assert str(certificate).startswith(f"not optimal: {residual}")


@pytest.mark.parametrize(
    ("b", "optimal"), [(-0.6, False), (-0.5, True), (-0.25, True), (0, True), (0.1, False)]
)
def test_every_optimal_intercept_is_accepted(b, optimal):
    assert certify(replace(TWO_POINTS, C=1 / 8), [1 / 8] * 4, b).optimal == optimal


def test_the_default_intercept_is_the_midpoint():
    assert Solution(replace(TWO_POINTS, C=1 / 8), [1 / 8] * 4).b == -0.25


def test_a_hard_margin_is_rescaled_or_else_unbounded():
    hard = replace(TWO_POINTS, C=math.inf)
    assert certify(hard, [1, 0, 0, 1], -0.5).primal == 2  # w = 1 with a least margin of ½
    assert certify(hard, [2, 0, 0, 2], 5).gap == math.inf
    assert not certify(hard, [0, 0, 0, 0], 0).optimal


def test_multipliers_of_the_wrong_length():
    with pytest.raises(ValueError, match="alpha must be a vector of length 4"):
        certify(TWO_POINTS, [2, 2], -1)
