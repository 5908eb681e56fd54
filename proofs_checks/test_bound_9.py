"""bound-9: inequality (9).

Statement. When c_m = 0, condition (8) becomes p/(1 + Dp)² ≤ R², or p²/(1 + Dp)² ≤ R²: the text that we
have allows both readings.

Neither is equivalent to (8), which has R² + p² in the numerator.
Corrected. p(1 − R²D²) ≤ 2R²D, which is always true when RD ≥ 1.
"""

import sympy as sp

from svml_theory import geometry

from . import oracles
from .harness import exact, for_all
from .oracles import CONIC_TOL
from .strategies import discs
from .symbols import LEFT_OF_8, D, R, at, is_zero, m, p

ROOM = 2 * R**2 * D - p * (1 - (R * D) ** 2)
proved_turning_point = at(sp.solve(ROOM, p)[0])
cases = discs(through_origin=True, min_dimension=2, normal_shift=True)


def assert_equivalent_to_8(condition, case):
    radius = oracles.smallest_ball_radius(*oracles.shifted_discs(case))
    room = case.R * (1 + case.D * case.p) - radius
    if abs(room) > CONIC_TOL * case.size:  # nearer than this, the oracle cannot tell
        assert condition(case.p, case.R, case.D) == (room > 0)


@exact
def test_counterexample_to_both_readings():
    point = {R: sp.Rational(1, 2), D: 1, p: sp.Rational(3, 4), m: 0}
    readings = [(numerator / (1 + D * p) ** 2).subs(point) for numerator in (p, p**2)]
    assert readings == [sp.Rational(12, 49), sp.Rational(9, 49)]
    assert max(readings) <= sp.Rational(1, 4) < LEFT_OF_8.subs(point) == sp.Rational(13, 49)
    assert geometry.printed_condition_9(0.75, 0.5, 1, squared=False)
    assert geometry.printed_condition_9(0.75, 0.5, 1, squared=True)
    assert not geometry.condition_8([0, 1], 0, [0, 0.75], 0.5, 1)


@exact
def test_the_corrected_form():
    assert is_zero((R**2 - LEFT_OF_8.subs(m, 0)) * (1 + D * p) ** 2 - p * ROOM)
    surplus = sp.Symbol("surplus", nonnegative=True)
    assert sp.expand(ROOM.subs(D, (1 + surplus) / R)).is_positive  # RD ≥ 1


@for_all(cases)
def test_corrected_against_the_smallest_ball(case, evidence):
    assert_equivalent_to_8(geometry.condition_9, case)


@for_all(cases)
def test_the_library_condition_turns_where_the_proved_one_does(case, evidence):
    if case.R * case.D > 0.99:  # the strategy's next value below 1 is 0.89
        assert geometry.condition_9(case.p, case.R, case.D)
    else:
        turn = proved_turning_point(case)
        step = 1e-9  # far above rounding, and far below any error in the formula
        assert geometry.condition_9(turn * (1 - step), case.R, case.D)
        assert not geometry.condition_9(turn * (1 + step), case.R, case.D)
