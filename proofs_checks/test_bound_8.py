"""bound-8: inequality (8).

Statement. Condition (7) is R_n²/(1 + Dp)² ≤ R².

Assumptions. None. For b = 0 it is also m ≤ √(R² + 2R²Dp + (R²D² − 1)p²) − R, and false where the
radicand is negative.
"""

import math

import numpy as np
import sympy as sp

from svml_theory import geometry

from . import oracles
from .harness import exact, for_all
from .oracles import CONIC_TOL, ROUNDING_TOL
from .strategies import discs
from .symbols import LEFT_OF_8, D, R, at, is_zero, m, p

RADICAND = R**2 + 2 * R**2 * D * p + ((R * D) ** 2 - 1) * p**2
proved_radicand = at(RADICAND)
through_origin = discs(through_origin=True, min_dimension=2)


@exact
def test_7_is_8_times_a_positive_number():
    R_n = sp.Symbol("R_n", positive=True)  # whatever it is, so for any plane
    room_in_7, room_in_8 = R**2 * D**2 - R_n**2 * D**2 / (1 + D * p) ** 2, R**2 - R_n**2 / (1 + D * p) ** 2
    assert sp.simplify(room_in_7 / room_in_8).is_positive


@exact
def test_the_region():
    # So (8) is (m + R)² ≤ radicand, and m + R is positive.
    assert is_zero((R**2 - LEFT_OF_8) * (1 + D * p) ** 2 - (RADICAND - (m + R) ** 2))


@for_all(discs())
def test_the_library_conditions_agree(case, evidence):
    room = (case.R * case.D) ** 2 / (geometry.bound_7_left(*case.arguments, case.D) or math.ulp(1)) - 1
    if abs(room) > ROUNDING_TOL:  # on the boundary, rounding decides either way
        assert geometry.condition_7(*case.arguments, case.D) == (room > 0)
        assert geometry.condition_8(*case.arguments, case.D) == (room > 0)


@for_all(through_origin)
def test_against_the_smallest_ball(case, evidence):
    radius = oracles.smallest_ball_radius(*oracles.shifted_discs(case))
    room = case.R * (1 + case.D * case.p) - radius
    if abs(room) > CONIC_TOL * case.size:  # nearer than this, the oracle cannot tell
        assert geometry.condition_8(*case.arguments, case.D) == (room > 0)
        assert (case.m <= geometry.largest_in_plane_shift(case.p, case.R, case.D)) == (room > 0)


@for_all(through_origin)
def test_the_library_edge_of_the_region_is_where_8_turns(case, evidence):
    edge, radicand = geometry.largest_in_plane_shift(case.p, case.R, case.D), proved_radicand(case)
    squared, scale = (
        (0 if edge == -math.inf else (edge + case.R) ** 2),
        (case.size * (1 + case.R * case.D)) ** 2,
    )
    evidence.close(squared, max(radicand, 0), tol=ROUNDING_TOL, scale=scale, what="radicand")
    step = 1e-9 * case.size  # far above rounding, and far below any error in the formula
    for in_plane, expected in ((edge - step, True), (edge + step, False)):
        if in_plane >= 0:
            assert geometry.condition_8([0, 1], 0, np.array([in_plane, case.p]), case.R, case.D) == expected
