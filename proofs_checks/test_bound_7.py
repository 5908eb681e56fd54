"""bound-7: a shift improves the generalisation bound, radius²/margin², when R_n² D²/(1 + Dp)² ≤ R² D².

The plane w·x = 0 separates two classes with the margin γ = 1/D, and they are shifted by ±c.
"""

from fractions import Fraction

import numpy as np

from svml_theory import geometry
from svml_theory.symbolic import approximately, maximum, norm, reals, sqrt, vectors

from .definitions import oracles
from .definitions.discs import (
    CONDITION_7,
    DISC,
    EITHER_SIDE,
    D,
    R,
    c,
    gamma,
    h,
    k,
    left_of_7,
    m,
    normal,
    on_disc,
    p,
    side,
    squared,
    true_bound,
    w,
    x,
)
from .definitions.oracles import CONIC_TOL, ROUNDING_TOL
from .definitions.strategies import discs
from .harness.decorators import counterexample, for_all, theorem

z, v = vectors("z v")
share, offset, margin = reals("share offset margin")
CLASSES = DISC & (h == 0) & (D > 0)
cases = discs(through_origin=True, min_dimension=2)


@theorem
def test_classes_that_mirror_each_other(proof):
    """If the classes' hulls hold x and −x, the radius is at least ‖x‖, and the margin at most ‖x‖."""
    proof.let(v @ v == 1)
    proof.assume(v @ x + offset >= margin, v @ -x + offset <= -margin)
    proof.conclude(margin <= norm(x), squared(x) <= maximum(squared(x - z), squared(-x - z)))


@counterexample(w=(0, 1), h=0, R=5, D=Fraction(1, 3), c=(3, 2), x=(4, 3), z=(-4, 3), share=Fraction(1, 8))
def test_as_printed(proof):
    """As printed: with R the radius of the ball round the data, (7) keeps radius²/margin² within R²D²."""
    # The classes are {x, z} and {−x, −z}. By the statement above, their radius is R and their margin γ;
    # and once shifted, their radius is at least ‖x + c‖ and their margin at most ‖in_hull‖.
    proof.let(
        CLASSES, squared(x) == R**2, squared(z) == R**2, normal @ x == gamma, x + z == 2 * gamma * normal
    )
    in_hull = share * x + (1 - share) * z + c
    proof.assume(CONDITION_7, w @ c > 0, (0 <= share) & (share <= 1))
    proof.conclude(squared(x + c) / squared(in_hull) <= k**2)


@theorem
def test_for_discs(proof):
    """Under its assumption: for discs of radius R at ±γ, shifted apart, (7) keeps the bound from rising."""
    proof.let(CLASSES, EITHER_SIDE)
    proof.assume(on_disc(x), w @ c >= 0, CONDITION_7)
    moved = x + side * (gamma * normal + c)
    proof.note(left_of_7 == ((m + R) ** 2 + p**2) / (gamma + p) ** 2)
    proof.conclude(true_bound(0 * c) == k**2 + 1)  # before the shift
    # After it, the old plane and a ball about the origin show that the bound is no more.
    proof.conclude(side * normal @ moved == gamma + p, squared(moved) / (gamma + p) ** 2 <= k**2 + 1)


@theorem
def test_corrected(proof):
    """Corrected: for any classes in the ball, c·w > 0 and m ≤ p√(R²D² − 1) keep the bound within R²D²."""
    # x is a point of the upper class, or the mirror image of a point of the lower one.
    proof.let(CLASSES)
    proof.assume(squared(x) <= R**2, normal @ x >= gamma, w @ c > 0, m <= p * sqrt(k**2 - 1))
    proof.note(norm(c) <= k * p, x @ c <= R * norm(c), x @ c <= R * k * p, c @ c <= (k * p) ** 2)
    proof.conclude(normal @ (x + c) >= gamma + p, squared(x + c) / (gamma + p) ** 2 <= k**2)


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
