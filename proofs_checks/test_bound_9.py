"""bound-9: inequality (9), the case c_m = 0 of (8).

Our copy of it is garbled. We read it as p²/(1 + Dp)² ≤ R², in which the units match.
"""

from fractions import Fraction

from svml_theory import geometry
from svml_theory.symbolic import approximately, implies

from .definitions import oracles
from .definitions.discs import CONDITION_8, DISC, D, R, c_m, k, p, squared
from .definitions.oracles import CONIC_TOL
from .definitions.strategies import discs
from .harness.decorators import counterexample, for_all, theorem

SPECIAL_CASE = DISC & (D > 0) & (squared(c_m) == 0)
CONDITION_9 = p**2 / (1 + D * p) ** 2 <= R**2
UNSQUARED = p / (1 + D * p) ** 2 <= R**2
CORRECTED = p * (1 - k**2) <= 2 * R**2 * D
cases = discs(through_origin=True, min_dimension=2, normal_shift=True)


@counterexample(w=(0, 1), h=0, c=(0, Fraction(3, 4)), R=Fraction(1, 2), D=1)
def test_as_printed(proof):
    """As printed: when c_m = 0, (8) is equivalent to p²/(1 + Dp)² ≤ R²."""
    proof.let(SPECIAL_CASE)
    proof.conclude(CONDITION_8 == CONDITION_9)


@theorem
def test_it_follows_from_8(proof):
    """When c_m = 0, (9) always follows from (8)."""
    proof.let(SPECIAL_CASE)
    proof.conclude(implies(CONDITION_8, CONDITION_9))


@theorem
def test_a_margin_within_the_radius(proof):
    """Under its assumption: if RD ≥ 1, (8) and (9) are equivalent, for both always hold."""
    proof.let(SPECIAL_CASE)
    proof.assume(k >= 1)
    proof.conclude(CONDITION_8, CONDITION_9)


@theorem
def test_corrected(proof):
    """Corrected: when c_m = 0, (8) is equivalent to p(1 − R²D²) ≤ 2R²D."""
    proof.let(SPECIAL_CASE)
    proof.conclude(CONDITION_8 == CORRECTED)


@counterexample(w=(0, 1), h=0, c=(0, Fraction(1, 10)), R=Fraction(1, 10), D=10)
def test_the_other_reading(proof):
    """The other reading of our copy, p/(1 + Dp)² ≤ R², follows from (8), at least if RD ≥ 1."""
    proof.let(SPECIAL_CASE)
    proof.assume(k >= 1, CONDITION_8)
    proof.conclude(UNSQUARED)


def assert_equivalent_to_8(condition, case):
    radius = oracles.smallest_ball_radius(*oracles.shifted_discs(case))
    room = case.R * (1 + case.D * case.p) - radius
    if abs(room) > CONIC_TOL * case.size:  # nearer than this, the oracle cannot tell
        assert condition(case.p, case.R, case.D) == (room > 0)


@for_all(cases, supports="test_corrected")
def test_against_the_smallest_ball(case, evidence):
    assert_equivalent_to_8(geometry.corrected_condition_9, case)


@for_all(cases, supports="test_corrected")
def test_the_library_conditions_are_the_proved_ones(case, evidence):
    radius, bound = Fraction(case.R), Fraction(case.D)
    turns = (
        [2 * radius**2 * bound / (1 - (radius * bound) ** 2), radius / (1 - radius * bound)]
        if radius * bound < 1
        else []
    )
    # In fractions, so that it can be tried on each boundary and a hair beyond it.
    for length in [Fraction(case.p), *turns, *(turn * (1 + Fraction(1, 10**20)) for turn in turns)]:
        values = {"w": [1], "h": 0, "c": [length], "R": radius, "D": bound}
        assert geometry.corrected_condition_9(length, radius, bound) == approximately(CORRECTED, values)
        for is_squared, reading in ((True, CONDITION_9), (False, UNSQUARED)):
            printed = geometry.printed_condition_9(length, radius, bound, squared=is_squared)
            assert printed == approximately(reading, values)
