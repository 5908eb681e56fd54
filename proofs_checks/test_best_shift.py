"""best-shift (beyond the slides): the shift that (7) favours, for b = 0."""

from scipy.optimize import minimize_scalar

from svml_theory import geometry
from svml_theory.symbolic import approximately

from .definitions.discs import DISC, D, R, c, gamma, h, k, left_of_7, m, normal, p, true_bound, w
from .definitions.oracles import ROUNDING_TOL
from .definitions.strategies import discs
from .harness.decorators import counterexample, for_all, theorem

proved_p, proved_least = R**2 * D, k**2 / (1 + k**2)
cases = discs(through_origin=True, min_dimension=2)


@theorem
def test_the_least_value(proof):
    """For b = 0, the left side of (7) is at least k²/(1 + k²), and equals it only at m = 0 and p = R²D."""
    proof.let(DISC, D > 0)
    proof.assume(h == 0)
    proof.note(left_of_7 == ((m + R) ** 2 + p**2) * D**2 / (1 + D * p) ** 2)
    proof.conclude(proved_least <= left_of_7, ((m == 0) & (p == proved_p)) == (left_of_7 == proved_least))


@counterexample(w=(0, 1), h=0, R=2, D=1, c=(0, 4))
def test_it_is_an_upper_estimate(proof):
    """The left side of (7) is an upper estimate of radius²/margin²."""
    proof.let(DISC, D > 0, h == 0, w @ c >= 0)
    proof.conclude(true_bound(c) <= left_of_7)


@theorem
def test_the_bound_itself_has_no_best_p(proof):
    """For discs at ±γ, radius²/margin² has no best p: at m = 0 it is 1 + R²/(γ + p)², and so falls."""
    proof.let(DISC, D > 0, h == 0)
    proof.assume(m == 0, w @ c >= 0)
    proof.conclude(true_bound(c) == 1 + R**2 / (gamma + p) ** 2, true_bound(c + normal) < true_bound(c))


@for_all(cases, supports="test_the_least_value")
def test_the_library_computes_that_shift(case, evidence):
    best_p, least = geometry.best_shift(case.R, case.D)
    evidence.close(best_p, approximately(proved_p, case.values), tol=ROUNDING_TOL, scale=best_p, what="p")
    evidence.close(
        least, approximately(proved_least, case.values), tol=ROUNDING_TOL, scale=least, what="value"
    )


@for_all(cases, supports="test_the_least_value")
def test_against_a_direct_search(case, evidence):
    best_p, least = geometry.best_shift(case.R, case.D)
    left = geometry.bound_7_left(*case.arguments, case.D)
    evidence.at_most(least, left, tol=ROUNDING_TOL, scale=least, what="this shift does no better")
    search = minimize_scalar(
        lambda power: geometry.bound_7_left([0, 1], 0, [0, case.R * 10**power], case.R, case.D),
        bounds=(-3, 3),
        method="bounded",
        options={"xatol": 1e-9},
    )
    evidence.close(search.fun, least, tol=ROUNDING_TOL, scale=least, what="least value")
    # A flat minimum is located to the square root of the rounding, times RD or its reciprocal.
    evidence.close(case.R * 10**search.x, best_p, tol=1e-5, scale=best_p, what="p")
