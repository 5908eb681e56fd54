"""lemma-1: the point of the shifted discs that is farthest from the origin."""

import numpy as np

from svml_theory import geometry
from svml_theory.symbolic import approximately, implies, norm, parallel

from .definitions import oracles
from .definitions.discs import (
    DIMENSION_2_OR_MORE,
    DISC,
    c,
    centre,
    e,
    h,
    m,
    on_disc,
    p,
    projected,
    r,
    squared,
    w,
    x,
)
from .definitions.strategies import discs
from .harness.decorators import counterexample, for_all, theorem

# The search minimises a squared distance, so it finds that to rounding, and an angle to its square root.
SEARCH_TOL = 1e-10

greatest = (m + r) ** 2 + (norm(centre) + p) ** 2
point = x + c  # of the upper copy, if x is on the disc. c is any vector, so −c stands for the lower copy.
ON_THE_DISC = DISC & on_disc(x)
FARTHEST = ON_THE_DISC & (squared(point) == greatest)
AS_PRINTED = parallel(projected(point), projected(centre + c))

# The shift adds most along the plane for a point of the rim, and most across it for the outer copy.
ALONG_THE_PLANE = implies(on_disc(x), (x - centre) @ c <= r * m)
ACROSS_IT = centre @ c <= norm(centre) * p


@theorem
def test_the_greatest_distance(proof):
    """From dimension 2, the copies' greatest squared distance from 0 is (m + r)² + (|h| + p)²."""
    proof.let(DISC, DIMENSION_2_OR_MORE)
    proof.note(ALONG_THE_PLANE, ACROSS_IT)
    rim = centre + r * e
    proof.conclude(
        implies(on_disc(x), squared(point) <= greatest),
        implies(centre @ c >= 0, on_disc(rim) & (squared(rim + c) == greatest)),
    )


@counterexample(w=(0, 1), h=-3, R=5, c=(1, 1), x=(4, 3))
def test_as_printed(proof):
    """As printed: projected onto the plane, the farthest point is parallel to a projected centre."""
    proof.assume(FARTHEST)
    proof.conclude(AS_PRINTED | parallel(projected(point), projected(centre - c)))


@theorem
def test_through_the_origin(proof):
    """Under its assumption: that holds if the plane passes through the origin, b = 0."""
    proof.assume(FARTHEST, h == 0)
    proof.conclude(AS_PRINTED)


@theorem
def test_corrected(proof):
    """Corrected: for any plane, they are parallel as seen from the disc's centre."""
    proof.assume(FARTHEST)
    proof.note(ALONG_THE_PLANE, ACROSS_IT, (x - centre) @ c == r * m)
    proof.conclude(parallel(projected(point) - centre, projected(centre + c) - centre))


@theorem
def test_the_rim_ties(proof):
    """If m = 0, every point of the outer copy's rim is farthest."""
    proof.let(ON_THE_DISC)
    proof.assume(m == 0, squared(x - centre) == r**2, centre @ c >= 0)
    proof.conclude(squared(point) == greatest)


@theorem
def test_dimension_1(proof):
    """In dimension 1 it holds as printed, for the plane is a single point."""
    proof.let(ON_THE_DISC)
    proof.assume(parallel(w, c) & parallel(w, x))
    proof.conclude(AS_PRINTED)


def assert_parallel_seen_from(origin, case, evidence):
    farthest = oracles.farthest_point(*oracles.shifted_discs(case))
    u = geometry.c_m(case.w, case.b, farthest) - origin
    misalignments = []
    for shift in (case.c, -case.c):
        v = geometry.c_m(case.w, case.b, shift) - origin
        # |u||v|(1 − cos): the squared distance that the wrong angle would cost
        misalignments.append(np.linalg.norm(u) * np.linalg.norm(v) - u @ v)
    evidence.close(min(misalignments), 0, tol=SEARCH_TOL, scale=case.size**2, what="misalignment")


@for_all(discs(through_origin=True), supports="test_through_the_origin")
def test_a_search_through_the_origin(case, evidence):
    assert_parallel_seen_from(0, case, evidence)


@for_all(discs(), supports="test_corrected")
def test_a_search_for_any_plane(case, evidence):
    assert_parallel_seen_from(oracles.disc(case).centre, case, evidence)


@for_all(discs(), supports="test_the_greatest_distance")
def test_the_library_finds_a_farthest_point(case, evidence):
    found, copies = geometry.farthest_point(*case.arguments), oracles.shifted_discs(case)
    searched, limits = oracles.farthest_point(*copies), {"tol": SEARCH_TOL, "scale": case.size**2}
    evidence.close(found @ found, searched @ searched, what="distance", **limits)
    if len(case.w) > 1:
        evidence.close(found @ found, approximately(greatest, case.values), what="proved distance", **limits)
    normal = case.w / np.linalg.norm(case.w)
    off_the_rim = [
        abs(normal @ (found - copy.centre)) + abs(np.linalg.norm(found - copy.centre) - case.r)
        for copy in copies
    ]
    evidence.close(
        min(off_the_rim), 0, tol=oracles.ROUNDING_TOL, scale=case.size, what="distance from the rim"
    )
