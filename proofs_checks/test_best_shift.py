"""best-shift (beyond the slides).

Statement. The left side of (7) is least at m = 0 and p = R²D, where it is k²/(1 + k²), with k = RD.

Assumptions. b = 0, and the dimension is at least 2.
"""

from scipy.optimize import minimize_scalar

from svml_theory import geometry

from .harness import exact, for_all
from .oracles import ROUNDING_TOL
from .strategies import discs
from .symbols import LEFT_OF_7, D, R, at, is_zero, m, p

BEST_P, LEAST = R**2 * D, (R * D) ** 2 / (1 + (R * D) ** 2)
proved_p, proved_least = at(BEST_P), at(LEAST)
cases = discs(through_origin=True, min_dimension=2)


@exact
def test_the_excess_is_a_sum_of_squares():
    excess = m * (m + 2 * R) + (p - BEST_P) ** 2 / (1 + (R * D) ** 2)  # zero only at m = 0, p = R²D
    assert is_zero(LEFT_OF_7 - LEAST - excess * D**2 / (1 + D * p) ** 2)


@for_all(cases)
def test_the_library_computes_that_shift(case, evidence):
    best_p, least = geometry.best_shift(case.R, case.D)
    evidence.close(best_p, proved_p(case), tol=ROUNDING_TOL, scale=best_p, what="p")
    evidence.close(least, proved_least(case), tol=ROUNDING_TOL, scale=least, what="least value")


@for_all(cases)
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
