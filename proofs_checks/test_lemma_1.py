"""lemma-1.

Statement. Project the point of the shifted discs that is farthest from the origin onto the plane. The
vector from the origin to it is parallel to the vector from the origin to a projected centre.

Assumption that the slides do not state. The plane passes through the origin (b = 0). For any plane it
is true of vectors taken from the disc's centre. When m = 0 the whole rim ties.
"""

import numpy as np
import sympy as sp

from svml_theory import geometry

from . import oracles
from .harness import exact, for_all
from .strategies import discs
from .symbols import floats, is_zero, m, p, projection, r, vector

# The search minimises a squared distance, so it finds that to rounding, and an angle to its square root.
SEARCH_TOL = 1e-10


def assert_parallel_seen_from(origin, case, evidence):
    farthest = oracles.farthest_point(*oracles.shifted_discs(case))
    u = geometry.c_m(case.w, case.b, farthest) - origin
    misalignments = []
    for shift in (case.c, -case.c):
        v = geometry.c_m(case.w, case.b, shift) - origin
        # |u||v|(1 − cos): the squared distance that the wrong angle would cost
        misalignments.append(np.linalg.norm(u) * np.linalg.norm(v) - u @ v)
    evidence.close(min(misalignments), 0, tol=SEARCH_TOL, scale=case.size**2, what="misalignment")


@exact
def test_the_rim_is_farthest_in_the_direction_of_the_shift():
    theta, offset = sp.symbols("theta offset", real=True)
    point = sp.Matrix([m + r * sp.cos(theta), r * sp.sin(theta), offset + p])
    assert is_zero(point.dot(point).subs(theta, 0) - point.dot(point) - 4 * m * r * sp.sin(theta / 2) ** 2)


@for_all(discs(through_origin=True))
def test_as_printed_through_the_origin(case, evidence):
    assert_parallel_seen_from(0, case, evidence)


@exact
def test_counterexample_off_the_origin():
    w, b, R, c = vector(0, 1), -3, 5, vector(1, 1)
    ends = [vector(x, 3) for x in (4, -4)]
    assert all(end.norm() == R and w.dot(end) + b == 0 for end in ends)
    farthest = max((end + side * c for end in ends for side in (1, -1)), key=lambda x: x.dot(x))
    assert farthest == vector(5, 4)
    for side in (1, -1):
        centre = projection(w, b, vector(0, 3) + side * c)
        assert centre == vector(side, 3)
        assert sp.Matrix.hstack(projection(w, b, farthest), centre).det() != 0
    assert geometry.farthest_point(floats(w), b, floats(c), R).tolist() == [5, 4]


@for_all(discs())
def test_corrected_from_the_centre_of_the_disc(case, evidence):
    assert_parallel_seen_from(oracles.disc(case).centre, case, evidence)


@for_all(discs())
def test_the_library_finds_a_farthest_point(case, evidence):
    point, copies = geometry.farthest_point(*case.arguments), oracles.shifted_discs(case)
    searched = oracles.farthest_point(*copies)
    evidence.close(point @ point, searched @ searched, tol=SEARCH_TOL, scale=case.size**2, what="distance")
    normal = case.w / np.linalg.norm(case.w)
    off_the_rim = [
        abs(normal @ (point - copy.centre)) + abs(np.linalg.norm(point - copy.centre) - case.r)
        for copy in copies
    ]
    evidence.close(
        min(off_the_rim), 0, tol=oracles.ROUNDING_TOL, scale=case.size, what="distance from the rim"
    )
