"""lemma-2: equations (5)–(6), the radius R_n of the smallest ball round both shifted discs."""

from svml_theory import geometry
from svml_theory.symbolic import approximately, implies, norm, parallel, sqrt, vectors

from .definitions import oracles
from .definitions.discs import (
    DIMENSION_2_OR_MORE,
    DISC,
    EITHER_COPY,
    R,
    c,
    c_p,
    centre,
    e,
    h,
    m,
    on_disc,
    p,
    printed_radius_squared,
    r,
    radius_squared,
    side,
    squared,
    w,
    x,
)
from .definitions.oracles import CONIC_TOL, ROUNDING_TOL
from .definitions.strategies import discs
from .harness.decorators import counterexample, for_all, theorem

z = vectors("z")  # the centre of any other ball


def no_smaller_ball(size_squared, arm):
    """The points centre ± arm are on the disc, and no smaller ball holds them once they are shifted apart."""
    upper, lower = centre + arm + c, centre - arm - c
    return (
        on_disc(centre + arm) & on_disc(centre - arm),
        size_squared <= (squared(upper - z) + squared(lower - z)) / 2,  # so one of them is that far from z
    )


def holds_both_copies(size_squared):
    return implies(on_disc(x), squared(x + side * c - centre) <= size_squared)


@theorem
def test_corrected(proof):
    """Corrected: from dimension 2, for any plane that meets the ball, R_n² = (m + r)² + p²."""
    proof.let(EITHER_COPY)
    proof.assume(DIMENSION_2_OR_MORE)
    proof.note(e @ (c - c_p) == m, implies(on_disc(x), norm(x - centre) <= r))
    proof.conclude(holds_both_copies(radius_squared(c)), *no_smaller_ball(radius_squared(c), r * e))


@theorem
def test_corrected_in_dimension_1(proof):
    """Corrected: in dimension 1, R_n = p."""
    proof.let(EITHER_COPY)
    proof.assume(parallel(w, c), parallel(w, x))
    proof.conclude(holds_both_copies(p**2), *no_smaller_ball(p**2, 0 * w))


@counterexample(w=(0, 1), h=-1, R=2, c=(0, -1), e=(1, 0))
def test_as_printed(proof):
    """As printed: R_n = ‖c + R c_m/‖c_m‖‖, or √(‖c‖² + R²) if c_m = 0."""
    proof.let(DISC, DIMENSION_2_OR_MORE)
    proof.conclude(printed_radius_squared == radius_squared(c))


@counterexample(w=(0, 1), h=-1, R=2, c=(0, 1), e=(1, 0))
def test_if_the_disc_itself_has_the_radius_r(proof):
    """(5) is right if R is read as the radius of the disc itself."""
    proof.let(DISC, DIMENSION_2_OR_MORE)
    proof.conclude(printed_radius_squared == (m + R) ** 2 + p**2)


@counterexample(w=(1,), h=0, R=1, c=(1,))
def test_as_printed_in_dimension_1(proof):
    """(5) is right in dimension 1, if b = 0."""
    proof.let(DISC, parallel(w, c), h == 0)
    proof.conclude(printed_radius_squared == p**2)


@theorem
def test_through_the_origin(proof):
    """Under its assumption: if b = 0, (5) is the corrected radius, and so is right from dimension 2."""
    proof.let(DISC)
    proof.assume(h == 0)
    proof.conclude(printed_radius_squared == radius_squared(c))


def assert_is_smallest_ball(radius, case, evidence):
    expected = oracles.smallest_ball_radius(*oracles.shifted_discs(case))
    evidence.close(radius, expected, tol=CONIC_TOL, scale=case.size, what="R_n")


@for_all(discs(), supports="test_corrected")
def test_the_corrected_radius_of_the_library(case, evidence):
    radius = geometry.enclosing_radius(*case.arguments)
    proved = approximately(sqrt(radius_squared(c)) if len(case.w) > 1 else p, case.values)
    evidence.close(radius, proved, tol=ROUNDING_TOL, scale=case.size, what="proved R_n")
    assert_is_smallest_ball(radius, case, evidence)


@for_all(discs(), supports="test_through_the_origin")
def test_the_printed_radius_of_the_library(case, evidence):
    radius = geometry.printed_radius(*case.arguments)
    printed = approximately(sqrt(printed_radius_squared), case.values)
    evidence.close(radius, printed, tol=ROUNDING_TOL, scale=case.size, what="(5)")
    if case.b == 0 and len(case.w) > 1:
        assert_is_smallest_ball(radius, case, evidence)
