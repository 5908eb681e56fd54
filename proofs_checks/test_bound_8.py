"""bound-8: inequality (8), R_n²/(1 + Dp)² ≤ R²."""

import math

from svml_theory import geometry
from svml_theory.symbolic import approximately, sqrt

from .definitions import oracles
from .definitions.discs import CONDITION_7, CONDITION_8, DISC, D, R, h, k, left_of_8, m, p
from .definitions.oracles import CONIC_TOL, ROUNDING_TOL
from .definitions.strategies import discs
from .harness.decorators import for_all, theorem

radicand = R**2 + 2 * R**2 * D * p + (k**2 - 1) * p**2
through_origin = discs(through_origin=True, min_dimension=2)


@theorem
def test_as_printed(proof):
    """As printed: (8) is equivalent to (7), for any plane."""
    proof.let(DISC, D > 0)
    proof.conclude(CONDITION_7 == CONDITION_8)


@theorem
def test_the_region(proof):
    """For b = 0, (8) is m ≤ √(R² + 2R²Dp + (R²D² − 1)p²) − R, and false where the radicand is negative."""
    proof.let(DISC, D > 0)
    proof.assume(h == 0)
    proof.note(left_of_8 == ((m + R) ** 2 + p**2) / (1 + D * p) ** 2)
    proof.conclude(CONDITION_8 == ((radicand >= 0) & (m <= sqrt(radicand) - R)))


@for_all(discs(), supports="test_as_printed")
def test_the_library_conditions_are_the_proved_one(case, evidence):
    room = case.R**2 - approximately(left_of_8, case.values)
    by_7 = geometry.printed_condition_7(*case.arguments, case.D)
    assert by_7 == geometry.printed_condition_8(*case.arguments, case.D)
    if abs(room) > ROUNDING_TOL * case.R**2:  # on the boundary, the rounding of `room` decides either way
        assert by_7 == (room > 0)


@for_all(through_origin, supports="test_the_region")
def test_against_the_smallest_ball(case, evidence):
    radius = oracles.smallest_ball_radius(*oracles.shifted_discs(case))
    room = case.R * (1 + case.D * case.p) - radius
    if abs(room) > CONIC_TOL * case.size:  # nearer than this, the oracle cannot tell
        assert geometry.printed_condition_8(*case.arguments, case.D) == (room > 0)
        assert (case.m <= geometry.largest_in_plane_shift(case.p, case.R, case.D)) == (room > 0)


@for_all(through_origin, supports="test_the_region")
def test_the_library_edge_of_the_region_is_where_8_turns(case, evidence):
    edge = geometry.largest_in_plane_shift(case.p, case.R, case.D)
    evidence.close(
        0 if edge == -math.inf else (edge + case.R) ** 2,
        max(approximately(radicand, case.values), 0),
        tol=ROUNDING_TOL,
        scale=(case.size * (1 + case.R * case.D)) ** 2,
        what="radicand",
    )
    step = 1e-9 * case.size  # far above rounding, and far below any error in the formula
    for in_plane, expected in ((edge - step, True), (edge + step, False)):
        if in_plane >= 0:
            assert geometry.printed_condition_8([0, 1], 0, [in_plane, case.p], case.R, case.D) == expected
