"""bound-7: a shift improves the generalisation bound, radius²/margin², when R_n² D²/(1 + Dp)² ≤ R² D².

The plane w·x = 0 separates two classes with the margin γ = 1/D, and they are shifted by ±c.
"""

from fractions import Fraction

import numpy as np

from svml_theory import geometry
from svml_theory.symbolic import all_of, approximately, implies, norm, reals, sqrt, vectors

from .definitions import oracles
from .definitions.discs import (
    CONDITION_7,
    DISC,
    EITHER_SIDE,
    PLANE,
    D,
    R,
    c,
    gamma,
    h,
    k,
    left_of_7,
    m,
    normal,
    p,
    side,
    squared,
    true_bound,
    w,
    x,
)
from .definitions.oracles import CONIC_TOL, ROUNDING_TOL
from .definitions.strategies import discs
from .harness.decorators import counterexample, for_all, once, theorem

z, v, middle = vectors("z v middle")
share, new_share, new_extent, new_margin = reals("share new_share new_extent new_margin")
extent, margin, offset = reals("extent margin offset")  # an extent is a squared radius
CLASSES = DISC & (h == 0) & (D > 0)
TWO_SEGMENTS = {"x": (4, 3), "z": (-4, 3), "w": (0, 1), "h": 0, "R": 5, "D": Fraction(1, 3)}
cases = discs(through_origin=True, min_dimension=2)


def measured(x, z, share, extent, margin):
    """The classes {x, z} and {−x, −z} have this extent and margin, as the first statement proves."""
    nearest = share * x + (1 - share) * z
    farthest = (squared(x) == extent) & (squared(z) <= extent)
    at_the_margin = (0 <= share) & (share <= 1) & (margin > 0) & (squared(nearest) == margin**2)
    return farthest & at_the_margin & (nearest @ x >= margin**2) & (nearest @ z >= margin**2)


def holds(middle, extent):
    return all_of(squared(point - middle) <= extent for point in (x, z, -x, -z))


def separates(v, offset, margin):
    cleared = all_of((v @ point + offset >= margin) & (v @ -point + offset <= -margin) for point in (x, z))
    return (v @ v == 1) & cleared


@theorem
def test_the_radius_and_the_margin(proof):
    """For classes {x, z} and {−x, −z}, the farther point gives the radius, the nearest mean the margin."""
    nearest = share * x + (1 - share) * z
    proof.assume(measured(x, z, share, extent, margin))
    proof.note(implies(v @ v == 1, v @ nearest <= margin))
    proof.conclude(holds(0 * x, extent), implies(holds(middle, new_extent), extent <= new_extent))
    proof.conclude(separates(nearest / margin, 0, margin))
    proof.conclude(implies(separates(v, offset, new_margin), new_margin <= margin))


@counterexample(**TWO_SEGMENTS, share=1 / 2, c=(3, 2), new_share=1 / 8, new_extent=74, new_margin=5)
def test_as_printed(proof):
    """As printed: with R the radius of the ball round the data, (7) keeps radius²/margin² from rising."""
    proof.let(CLASSES, measured(x, z, share, R**2, gamma), separates(normal, 0, gamma))
    proof.let(measured(x + c, z + c, new_share, new_extent, new_margin))
    proof.assume(CONDITION_7, w @ c > 0)
    proof.conclude(new_extent / new_margin**2 <= R**2 / gamma**2)


@theorem
def test_for_discs(proof):
    """Under its assumption: if the classes are discs of radius R about ±γw/‖w‖, from dimension 2, and are
    shifted apart, (7) keeps radius²/margin² from rising.
    """
    proof.let(CLASSES)
    proof.assume(w @ c >= 0, CONDITION_7)
    proof.note(left_of_7 == ((m + R) ** 2 + p**2) / (gamma + p) ** 2)
    proof.conclude(true_bound(0 * c) == k**2 + 1, true_bound(c) <= true_bound(0 * c))


@theorem
def test_corrected(proof):
    """Corrected: for any classes in the ball, if c·w > 0 and m ≤ p√(R²D² − 1), the old plane has the margin
    γ + p, and the ball of radius RD(γ + p) holds them. So the bound stays within R²D².
    """
    proof.let(PLANE & (R > 0) & (D > 0), EITHER_SIDE)
    proof.assume(squared(x) <= R**2, side * (normal @ x + h) >= gamma, w @ c > 0, m <= p * sqrt(k**2 - 1))
    moved = x + side * c
    proof.note(norm(c) <= k * p, c @ c <= (k * p) ** 2)
    proof.note(side * x @ c <= R * norm(c), side * x @ c <= R * k * p)
    proof.conclude(side * (normal @ moved + h) >= gamma + p, squared(moved) / (gamma + p) ** 2 <= k**2)


@once(supports="test_as_printed")
def test_the_oracles_find_that_radius_and_that_margin(evidence):
    for centre, expected in (([0, 3], (25, 3)), ([3, 5], (74, 5))):  # each class spans a disc of dimension 1
        classes = [oracles.Disc(sign * np.array(centre), np.array([[4.0], [0.0]])) for sign in (1, -1)]
        found = oracles.smallest_ball_radius(*classes) ** 2, oracles.widest_margin(*classes)[0]
        evidence.close(found, expected, tol=2 * CONIC_TOL, scale=expected[0], what="extent and margin")


@for_all(discs(), supports="test_for_discs")
def test_the_library_computes_that_left_side(case, evidence):
    left = geometry.bound_7_left(*case.arguments, case.D)
    scale = (case.size * case.D / (1 + case.D * case.p)) ** 2
    evidence.close(left, approximately(left_of_7, case.values), tol=ROUNDING_TOL, scale=scale, what="(7)")


@for_all(cases, supports="test_for_discs")
def test_against_the_smallest_ball_and_the_widest_margin(case, evidence):
    unit = case.w / np.linalg.norm(case.w)
    apart = unit / case.D + (case.c if unit @ case.c >= 0 else -case.c)
    upper, lower = oracles.disc(case).moved(apart), oracles.disc(case).moved(-apart)
    radius, (widest, _, _) = oracles.smallest_ball_radius(upper, lower), oracles.widest_margin(upper, lower)
    after, before = (radius / widest) ** 2, (case.R * case.D) ** 2 + 1
    # The oracles' errors are relative to the radius, and the ratio magnifies that in the margin.
    limits = {"tol": 4 * CONIC_TOL, "scale": after * radius / widest}
    evidence.at_most(after, geometry.bound_7_left(*case.arguments, case.D) + 1, what="new bound", **limits)
    if geometry.printed_condition_7(*case.arguments, case.D):
        evidence.at_most(after, before, what="(7) holds, so the bound must not rise", **limits)


@for_all(cases, supports="test_corrected")
def test_the_class_that_a_shift_stretches_most(case, evidence):
    unit, inside = case.w / np.linalg.norm(case.w), oracles.disc(case).axes[:, 0] / case.R
    RD = max(case.R * case.D, 1)  # a margin cannot exceed the radius
    shift = case.p * unit + min(case.m, case.p * np.sqrt(RD**2 - 1)) * inside
    # It is all of the ball beyond the margin, here in the plane of the shift.
    angles = np.linspace(-1, 1, 101)[:, None] * np.arccos(1 / RD)
    upper = case.R * (np.cos(angles) * unit + np.sin(angles) * inside) + shift
    after = (np.linalg.norm(upper, axis=1).max() / (upper @ unit).min()) ** 2
    evidence.at_most(after, RD**2, tol=ROUNDING_TOL, scale=RD**2, what="new bound")
