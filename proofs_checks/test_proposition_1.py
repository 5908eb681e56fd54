"""proposition-1.

Statement. Shifting a hyperplane by any c gives a hyperplane that differs from it only in the free term.

Assumptions. None. The new free term is b − w·c, so the plane stays put exactly when p = 0.
"""

import numpy as np
import sympy as sp

from svml_theory import geometry

from .harness import exact, for_all
from .oracles import ROUNDING_TOL, disc
from .strategies import discs
from .symbols import is_zero

b, w_dot_c = sp.symbols("b w_dot_c")
NEW_B = b - w_dot_c


@exact
def test_a_shifted_point_has_the_same_value_on_the_shifted_plane():
    w, x, c = (sp.Matrix(sp.symbols(f"{name}1:9")) for name in "wxc")  # zeros give the lower dimensions
    assert is_zero(w.dot(x + c) + NEW_B.subs(w_dot_c, w.dot(c)) - (w.dot(x) + b))


@for_all(discs())
def test_the_library_computes_that_free_term(case, evidence):
    w, new_b = geometry.shift_hyperplane(case.w, case.b, case.c)
    assert np.array_equal(w, case.w)
    expected = float(NEW_B.subs({b: case.b, w_dot_c: case.w @ case.c}))
    evidence.close(new_b, expected, tol=ROUNDING_TOL, scale=np.linalg.norm(w) * case.size, what="b'")


@for_all(discs())
def test_shifted_points_lie_on_it_and_it_has_moved_by_p(case, evidence):
    w, new_b = geometry.shift_hyperplane(case.w, case.b, case.c)
    moved, length = disc(case).moved(case.c), np.linalg.norm(w)
    points = np.vstack([moved.centre, moved.centre + moved.axes.T])
    limits = {"tol": ROUNDING_TOL, "scale": case.size}
    evidence.close((points @ w + new_b) / length, 0, what="distance from the new plane", **limits)
    evidence.close(abs(new_b - case.b) / length, case.p, what="distance between the planes", **limits)
    evidence.close(np.linalg.norm(geometry.c_p(w, case.c)), case.p, what="length of c_p", **limits)
