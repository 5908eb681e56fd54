"""proposition-2.

Statement. If 2‖c_m‖ ≤ R, the widest margin between the shifted discs gives back the original plane.

Assumptions. p > 0, which any margin presupposes, and whole discs, not samples from them.
Sharpened. The plane comes back exactly when m ≤ r, and the margin is √(p² + (m − r)₊²).
"""

from dataclasses import replace

import numpy as np
import sympy as sp

from svml_theory import geometry

from . import oracles
from .harness import exact, for_all
from .oracles import CONIC_TOL, ROUNDING_TOL
from .strategies import discs
from .symbols import R, at, is_zero, m, p, r, vector

proved_margin = at(sp.sqrt(p**2 + sp.Max(m - r, 0) ** 2))


def assert_widest_margin_has_normal(direction, case, evidence):
    """`direction` has the length of the margin, so this is the margin that a wrong angle would cost."""
    _, normal, free_term = oracles.widest_margin(*oracles.shifted_discs(case))
    limits = {"tol": 2 * CONIC_TOL, "scale": case.size}
    evidence.close(normal @ direction, np.linalg.norm(direction), what="normal", **limits)
    evidence.close(normal @ oracles.disc(case).centre + free_term, 0, what="position", **limits)


def parts_of_shift(case):
    along = np.copysign(case.p, case.w @ case.c) * case.w / np.linalg.norm(case.w)
    return along, case.c - along


def assert_widest_margin_exactly(upper, normal, weights):
    """The lower class is −upper. A hull point on the normal bounds the margin; the plane attains it."""
    assert min(weights) >= 0 and sum(weights) == 1
    nearest = sum((weight * x for weight, x in zip(weights, upper, strict=True)), 0 * normal)
    assert nearest == normal
    assert all(normal.dot(x) >= normal.dot(normal) for x in upper)


@exact
def test_the_margin_is_the_distance_from_c_to_the_disc():
    rho, theta = sp.symbols("rho theta", nonnegative=True)
    gap = sp.Matrix([m - rho * sp.cos(theta), rho * sp.sin(theta), p])  # from a point of the disc, ρ ≤ r
    assert gap.subs({rho: m, theta: 0}) == sp.Matrix([0, 0, p])  # if m ≤ r: along w, so the plane comes back
    room = (r - rho) * (2 * m - r - rho) + 4 * m * rho * sp.sin(theta / 2) ** 2  # if m > r: never negative
    assert is_zero(gap.dot(gap) - (p**2 + (m - r) ** 2) - room)


@exact
def test_the_printed_condition_implies_the_sharp_one():
    offset, spare = sp.symbols("offset spare", nonnegative=True)
    c_m_squared = R**2 / 4 - spare  # this is m² + offset², and r² is R² − offset²
    assert sp.expand((R**2 - offset**2) - (c_m_squared - offset**2)).is_positive


@for_all(discs())
def test_as_printed(case, evidence):
    # Pull the plane and the shift in until they meet the condition, often only just.
    along, inside = parts_of_shift(case)
    factor = min(1, case.R / 2 / (np.linalg.norm(geometry.c_m(case.w, case.b, case.c)) or case.R))
    pulled_in = replace(case, b=factor * case.b, c=along + factor * inside)
    assert_widest_margin_has_normal(along, pulled_in, evidence)
    assert geometry.keeps_plane(*pulled_in.arguments) == (case.p > 0)


@exact
def test_the_condition_is_not_necessary_but_some_condition_is():
    ends = [vector(-1, 0), vector(1, 0)]  # R = 1
    assert_widest_margin_exactly([x + vector(1, 1) for x in ends], vector(0, 1), [1, 0])
    assert_widest_margin_exactly([x + vector(2, 1) for x in ends], vector(1, 1), [1, 0])
    assert geometry.keeps_plane([0, 1], 0, [1, 1], 1)
    assert not geometry.keeps_plane([0, 1], 0, [2, 1], 1)


@exact
def test_counterexample_for_a_sample_from_the_disc():
    sample, c = [vector(4, 0, 0), vector(-4, 0, 0), vector(0, 1, 0), vector(0, -1, 0)], vector(0, 2, 1)
    assert 2 * c[1] == max(x.norm() for x in sample)
    assert_widest_margin_exactly([x + c for x in sample], vector(0, 1, 1), [0, 0, 0, 1])


@for_all(discs())
def test_the_sharp_margin(case, evidence):
    margin = geometry.disc_margin(*case.arguments)
    widest, _, _ = oracles.widest_margin(*oracles.shifted_discs(case))
    evidence.close(margin, widest, tol=CONIC_TOL, scale=case.size, what="margin")
    evidence.close(margin, proved_margin(case), tol=ROUNDING_TOL, scale=case.size, what="closed form")


@for_all(discs())
def test_the_normal_tilts_exactly_when_m_exceeds_r(case, evidence):
    along, inside = parts_of_shift(case)
    overhang = max(case.m - case.r, 0)
    assert_widest_margin_has_normal(along + inside * overhang / (case.m or 1), case, evidence)
    if abs(case.m - case.r) > ROUNDING_TOL * case.size:  # at m = r, rounding decides either way
        assert geometry.keeps_plane(*case.arguments) == (overhang == 0 and case.p > 0)
