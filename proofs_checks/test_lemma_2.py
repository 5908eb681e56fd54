"""lemma-2: equations (5)–(6).

Statement. The smallest ball round both shifted discs has the radius R_n = ‖c + R c_m/‖c_m‖‖, where
c_m = c − (b + w·c) w/‖w‖², or √(‖c‖² + R²) if c_m = 0.

Assumptions that the slides do not state. b = 0, and the dimension is at least 2.
Corrected. For any plane that meets the ball, R_n = √((m + r)² + p²), with r = 0 in dimension 1.
"""

import math

import sympy as sp

from svml_theory import geometry

from . import oracles
from .harness import exact, for_all
from .oracles import CONIC_TOL, ROUNDING_TOL
from .strategies import discs
from .symbols import (
    RADIUS_SQUARED,
    R,
    at,
    floats,
    is_zero,
    m,
    p,
    projection,
    r,
    smallest_ball_squared,
    vector,
)

proved_radius = at(sp.sqrt(RADIUS_SQUARED))


def assert_is_smallest_ball(radius, case, evidence):
    expected = oracles.smallest_ball_radius(*oracles.shifted_discs(case))
    evidence.close(radius, expected, tol=CONIC_TOL, scale=case.size, what="R_n")


@exact
def test_the_closed_form():
    # Seen from the disc's centre, a point of the upper copy is x(ρ, θ), with ρ ≤ r; the lower copy is −x.
    rho, theta = sp.symbols("rho theta", nonnegative=True)
    x = sp.Matrix([m + rho * sp.cos(theta), rho * sp.sin(theta), p])
    room = (r - rho) * (r + rho + 2 * m) + 4 * m * rho * sp.sin(theta / 2) ** 2  # never negative
    assert is_zero(RADIUS_SQUARED - x.dot(x) - room)
    assert is_zero(room.subs({rho: r, theta: 0}))  # so ±x(r, 0) are 2R_n apart, and no smaller ball will do


@exact
def test_the_printed_form_is_the_closed_form_when_b_is_zero():
    positive_m = sp.Symbol("m", positive=True)
    c = sp.Matrix([positive_m, p])
    c_m = projection(vector(0, 1), 0, c)
    end = c + R * c_m / c_m.norm()
    assert is_zero(end.dot(end) - RADIUS_SQUARED.subs({r: R, m: positive_m}))
    assert is_zero(p**2 + R**2 - RADIUS_SQUARED.subs({r: R, m: 0}))


@for_all(discs())
def test_the_library_computes_the_closed_form(case, evidence):
    radius = geometry.enclosing_radius(*case.arguments)
    evidence.close(radius, proved_radius(case), tol=ROUNDING_TOL, scale=case.size, what="R_n")


@for_all(discs(through_origin=True, min_dimension=2))
def test_as_printed_through_the_origin(case, evidence):
    assert_is_smallest_ball(geometry.printed_radius(*case.arguments), case, evidence)


@exact
def test_counterexample_off_the_origin():
    w, b, ball = vector(0, 1), -1, 2
    for c, printed in ((vector(0, -1), 1), (vector(0, 1), 3)):
        c_m = projection(w, b, c)
        assert (c + ball * c_m / c_m.norm()).norm() == printed
        assert geometry.printed_radius(floats(w), b, floats(c), ball) == printed
        # The true radius is 2, or √5 if it is the disc itself that has the radius R.
        for half_length, true_squared in ((sp.sqrt(3), 4), (2, 5)):
            ends = [sp.Matrix([x * half_length, 1]) + side * c for x in (1, -1) for side in (1, -1)]
            assert smallest_ball_squared(ends) == true_squared != printed**2


@exact
def test_counterexample_in_dimension_one():
    c = vector(1)  # R = 1, and the disc is the point 0
    assert projection(vector(1), 0, c).is_zero_matrix
    assert smallest_ball_squared([c, -c]) == 1 != c.dot(c) + 1
    assert geometry.printed_radius([1], 0, [1], 1) == math.sqrt(2)


@for_all(discs())
def test_corrected_for_any_plane(case, evidence):
    assert_is_smallest_ball(geometry.enclosing_radius(*case.arguments), case, evidence)
