"""proposition-2: when the widest margin between the shifted discs gives back the original plane.

A margin presupposes p > 0. We read "c_p is constant" as: every point is shifted by the same c_p.
"""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from svml_theory import geometry
from svml_theory.symbolic import approximately, implies, minimum, norm, parallel, reals, sqrt, vectors, where

from .definitions import oracles
from .definitions.discs import (
    DISC,
    EITHER_COPY,
    R,
    c,
    c_m,
    c_p,
    centre,
    h,
    m,
    margin_squared,
    on_disc,
    p,
    r,
    side,
    squared,
    w,
    x,
)
from .definitions.oracles import CONIC_TOL, ROUNDING_TOL
from .definitions.strategies import discs
from .harness.decorators import counterexample, for_all, theorem

v, z, q = vectors("v z q")
offset, extra = reals("offset extra")
PRINTED_CONDITION = 2 * norm(c_m) <= R
tilted = c - where(m <= r, 1, r / m) * (c - c_p)  # what is left of c, once the disc has taken up what it can


def conclude_that_the_widest_margin_is_along_q(proof):
    """The plane through the disc's centre with the normal q has the margin ‖q‖, and no other has as much."""
    attained = implies(on_disc(x), side * q @ (x + side * c - centre) >= q @ q)
    # The copies hold the points centre ± q. Take any plane v·x + offset = 0 that clears both by ‖q‖.
    held = on_disc(centre + q - c) & on_disc(centre - q + c)
    as_wide = (v @ v == 1) & (v @ (centre + q) + offset >= norm(q)) & (v @ (centre - q) + offset <= -norm(q))
    proof.recall(implies(v @ v == 1, v @ q <= norm(q)))
    proof.conclude(q @ q > 0, attained, held, implies(as_wide, parallel(v, q) & (v @ centre + offset == 0)))


@theorem
def test_as_printed(proof):
    """As printed: given p > 0, if 2‖c_m‖ ≤ R, the original plane alone has the widest margin, which is p."""
    proof.let(EITHER_COPY, q == c_p)
    proof.assume(p > 0, PRINTED_CONDITION)
    conclude_that_the_widest_margin_is_along_q(proof)


@theorem
def test_a_margin_presupposes_p(proof):
    """If p = 0 there is no margin to maximise: under that condition, either copy holds the disc's centre."""
    proof.let(EITHER_COPY)
    proof.assume(p == 0, PRINTED_CONDITION)
    proof.conclude(on_disc(centre - side * c))


@theorem
def test_the_margin_for_any_shift(proof):
    """For any shift with p > 0, the widest margin is √(p² + (m − r)₊²)."""
    proof.let(EITHER_COPY, q == tilted)
    proof.assume(p > 0)
    conclude_that_the_widest_margin_is_along_q(proof)
    proof.conclude(q @ q == margin_squared(c))


@theorem
def test_sharpened(proof):
    """Sharpened: given p > 0, the plane comes back if and only if m ≤ r, which 2‖c_m‖ ≤ R implies."""
    proof.let(DISC)
    proof.conclude(parallel(tilted, w) == (m <= r), implies(PRINTED_CONDITION, m <= r))


@counterexample(w=(0, 1), h=0, R=1, c=(1, 1))
def test_the_condition_is_necessary(proof):
    """The original plane comes back only if 2‖c_m‖ ≤ R."""
    proof.let(DISC, p > 0)
    proof.assume(parallel(tilted, w))
    proof.conclude(PRINTED_CONDITION)


def margin_of(normal, upper):
    """Of a plane through the origin, between these points and their mirror images."""
    return minimum(*(normal @ point for point in upper)) / norm(normal)


@counterexample(w=(0, 0, 1), h=0, R=4, c=(0, 2, 1), x=(4, 0, 0), z=(0, 1, 0), v=(0, 1, 1))
def test_for_a_sample(proof):
    """No plane beats the original one for a sample ±x, ±z from the disc either."""
    proof.let(DISC, h == 0, on_disc(x), on_disc(z), squared(x) == R**2)
    proof.assume(w @ c > 0, PRINTED_CONDITION)
    upper = [x + c, -x + c, z + c, -z + c]
    proof.conclude(margin_of(v, upper) <= margin_of(w, upper))


@counterexample(w=(0, 1), h=0, R=1, c=(Fraction(1, 2), 1), x=(1, 0), extra=1, v=(1, 2), offset=1)
def test_when_c_p_is_not_constant(proof):
    """No plane beats the original one if c_p grows from one end of a diameter to the other."""
    proof.let(DISC, h == 0, on_disc(x), squared(x) == R**2)
    proof.assume(w @ c > 0, PRINTED_CONDITION, extra >= 0)
    ends = (-x, c), (x, c + extra * c_p)  # each with its shift
    clearances = [sign * (v @ (end + sign * shift) + offset) for end, shift in ends for sign in (1, -1)]
    proof.conclude(minimum(*clearances) / norm(v) <= p)  # p is the original plane's margin


def assert_widest_margin_has_normal(direction, case, evidence):
    """`direction` has the length of the margin, so this is the margin that a wrong angle would cost."""
    widest, normal, free_term = oracles.widest_margin(*oracles.shifted_discs(case))
    limits = {"tol": 2 * CONIC_TOL, "scale": case.size}
    evidence.close(normal @ direction, np.linalg.norm(direction), what="normal", **limits)
    evidence.close(normal @ oracles.disc(case).centre + free_term, 0, what="position", **limits)
    evidence.close(geometry.disc_margin(*case.arguments), widest, what="margin", **limits)


def parts_of_shift(case):
    along = np.copysign(case.p, case.w @ case.c) * case.w / np.linalg.norm(case.w)
    return along, case.c - along


@for_all(discs(), supports="test_as_printed")
def test_shifts_that_meet_the_condition(case, evidence):
    # Pull the plane and the shift in until they meet it, often only just.
    along, inside = parts_of_shift(case)
    factor = min(1, case.R / 2 / (np.linalg.norm(geometry.c_m(case.w, case.b, case.c)) or case.R))
    pulled_in = replace(case, b=factor * case.b, c=along + factor * inside)
    assert_widest_margin_has_normal(along, pulled_in, evidence)
    assert geometry.keeps_plane(*pulled_in.arguments) == (case.p > 0)


@for_all(discs(), supports="test_the_margin_for_any_shift")
def test_the_library_computes_that_margin(case, evidence):
    proved = approximately(sqrt(margin_squared(c)), case.values)
    evidence.close(
        geometry.disc_margin(*case.arguments), proved, tol=ROUNDING_TOL, scale=case.size, what="margin"
    )


@for_all(discs(), supports="test_sharpened")
def test_the_normal_tilts_exactly_when_m_exceeds_r(case, evidence):
    along, inside = parts_of_shift(case)
    overhang = max(case.m - case.r, 0)
    assert_widest_margin_has_normal(along + inside * overhang / (case.m or 1), case, evidence)
    if abs(case.m - case.r) > ROUNDING_TOL * case.size:  # at m = r, rounding decides either way
        assert geometry.keeps_plane(*case.arguments) == (overhang == 0 and case.p > 0)
