"""bound-7: inequality (7).

Statement. Shifting improves the generalisation bound, radius²/margin², when R_n² D²/(1 + Dp)² ≤ R² D².

Assumption that the slides do not state. The classes are discs of radius R at ±γ, γ = 1/D, and the shift
moves them apart. If R is instead the radius of the ball round the data, (7) is not enough;
m ≤ p√(R²D² − 1) and c·w > 0 are.
"""

import numpy as np
import sympy as sp

from svml_theory import geometry

from . import oracles
from .harness import exact, for_all
from .oracles import CONIC_TOL, ROUNDING_TOL
from .strategies import discs
from .symbols import LEFT_OF_7, D, R, at, is_zero, m, p, smallest_ball_squared, vector

cases = discs(through_origin=True, min_dimension=2)
proved_left = at(LEFT_OF_7)


@exact
def test_for_discs_the_bound_is_at_most_one_more_than_the_left_side():
    # Before the shift it is R²D² + 1. After it, Lemma 2 gives the radius, and the old plane has this margin.
    margin = 1 / D + p
    assert is_zero(LEFT_OF_7 + 1 - ((m + R) ** 2 + margin**2) / margin**2 - (p / margin) ** 2)


@for_all(cases)
def test_the_library_computes_that_left_side(case, evidence):
    left = geometry.bound_7_left(*case.arguments, case.D)
    evidence.close(left, proved_left(case), tol=ROUNDING_TOL, scale=left, what="left side of (7)")


@for_all(cases)
def test_it_is_sufficient_for_discs_shifted_apart(case, evidence):
    normal = case.w / np.linalg.norm(case.w)
    c = case.c if normal @ case.c >= 0 else -case.c
    upper, lower = (oracles.disc(case).moved(side * (normal / case.D + c)) for side in (1, -1))
    radius, (margin, _, _) = oracles.smallest_ball_radius(upper, lower), oracles.widest_margin(upper, lower)
    after, before = (radius / margin) ** 2, (case.R * case.D) ** 2 + 1
    # The oracles' errors are relative to the radius, and the ratio magnifies that in the margin.
    limits = {"tol": 4 * CONIC_TOL, "scale": after * radius / margin}
    evidence.at_most(after, geometry.bound_7_left(*case.arguments, case.D) + 1, what="new bound", **limits)
    if geometry.condition_7(*case.arguments, case.D):
        evidence.at_most(after, before, what="(7) holds, so the bound must not rise", **limits)


@exact
def test_counterexample_when_r_is_the_radius_of_the_ball():
    upper, c = [vector(4, 3), vector(-4, 3)], vector(3, 2)  # the lower class is the mirror image
    before = smallest_ball_squared(upper + [-x for x in upper]) / 3**2
    promised = LEFT_OF_7.subs({m: 3, p: 2, R: 5, D: sp.Rational(1, 3)})
    assert promised == sp.Rational(68, 25) < before == sp.Rational(25, 9)
    assert geometry.condition_7([0, 1], 0, [3, 2], 5, 1 / 3)

    moved = [x + c for x in upper]
    assert {x[1] for x in moved} == {5}  # y = 0 has the margin 5,
    assert moved[1][0] <= 0 <= moved[0][0]  # and no plane has more: the hulls hold (0, 5) and (0, −5)
    assert smallest_ball_squared(moved + [-x for x in moved]) / 5**2 == sp.Rational(74, 25) > before


@for_all(cases)
def test_corrected_for_the_radius_of_the_ball(case, evidence):
    normal = case.w / np.linalg.norm(case.w)
    gamma = min(1 / case.D, case.R)  # a margin cannot exceed the radius
    k, inside = case.R / gamma, oracles.disc(case).axes[:, 0] / case.R
    m_allowed = min(case.m, case.p * np.sqrt(k**2 - 1))
    c = case.p * normal + m_allowed * inside
    # The class that a shift stretches most: all of the ball beyond the margin, here in the plane of c.
    angles = np.linspace(-1, 1, 101)[:, None] * np.arccos(1 / k)
    upper = case.R * (np.cos(angles) * normal + np.sin(angles) * inside) + c
    after = (np.linalg.norm(upper, axis=1).max() / (upper @ normal).min()) ** 2
    evidence.at_most(after, k**2, tol=ROUNDING_TOL, scale=k**2, what="new bound")
