"""proposition-1: shifting a hyperplane."""

import numpy as np

from svml_theory import geometry
from svml_theory.symbolic import approximately

from .definitions import oracles
from .definitions.discs import PLANE, b, c, p, w, x
from .definitions.oracles import ROUNDING_TOL
from .definitions.strategies import discs
from .harness.decorators import for_all, theorem

new_b = b - w @ c


@theorem
def test_as_printed(proof):
    """As printed: a hyperplane shifted by any c differs only in its free term, which becomes b − w·c."""
    proof.conclude((w @ x + b == 0) == (w @ (x + c) + new_b == 0))


@theorem
def test_when_it_stays_put(proof):
    """The hyperplane stays put if and only if p = 0."""
    proof.let(PLANE)
    proof.conclude((p == 0) == (new_b == b))


@for_all(discs(), supports="test_as_printed")
def test_the_library_computes_that_free_term(case, evidence):
    same_w, free_term = geometry.shift_hyperplane(case.w, case.b, case.c)
    assert np.array_equal(same_w, case.w)
    scale = np.linalg.norm(case.w) * case.size
    evidence.close(free_term, approximately(new_b, case.values), tol=ROUNDING_TOL, scale=scale, what="b'")


@for_all(discs(), supports="test_when_it_stays_put")
def test_shifted_points_lie_on_it_and_it_has_moved_by_p(case, evidence):
    _, free_term = geometry.shift_hyperplane(case.w, case.b, case.c)
    moved, length = oracles.disc(case).moved(case.c), np.linalg.norm(case.w)
    points = np.vstack([moved.centre, moved.centre + moved.axes.T])
    limits = {"tol": ROUNDING_TOL, "scale": case.size}
    evidence.close((points @ case.w + free_term) / length, 0, what="distance from the new plane", **limits)
    evidence.close(abs(free_term - case.b) / length, case.p, what="distance between the planes", **limits)
    evidence.close(np.linalg.norm(geometry.c_p(case.w, case.c)), case.p, what="length of c_p", **limits)
