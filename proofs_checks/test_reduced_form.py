"""reduced-form (beyond the slides).

Statement. With ε = t w·φ(c) − 1, these two problems without duplication have SVML's optimum:

    min ½‖w‖² + C Σ max(0, |f(x_i)| − ε, −2ε)
    max s − ½‖Σ β_i φ(x_i) + t s φ(c)‖²   s.t.  Σβ = 0,  |β_i| ≤ C,  ‖β‖₁ ≤ s ≤ 2nC − ‖β‖₁

Assumptions. C is finite.
"""

import cvxpy as cp
import sympy as sp

import svml_theory

from .accuracy import gap
from .harness import exact, for_all_solved
from .oracles import CONIC_TOL, FeatureSpace, precise_optimum
from .strategies import instances


@exact
def test_two_hinges_make_one_maximum():
    # A sum of two maxima is the maximum of the four sums.
    f, epsilon = sp.symbols("f epsilon", real=True)
    hinges = (0, 1 - (f + epsilon + 1)), (0, 1 + (f - epsilon - 1))
    assert {up + down for up in hinges[0] for down in hinges[1]} == {
        0,
        f - epsilon,
        -f - epsilon,
        -2 * epsilon,
    }


@for_all_solved(instances())
def test_the_reduced_primal(solution, evidence):
    space, unit = FeatureSpace(solution.instance), solution.objective
    w, b = cp.Variable(len(space.shift)), cp.Variable()
    epsilon = space.shift @ w - 1
    losses = cp.maximum(0, cp.abs(space.x @ w + b) - epsilon, -2 * epsilon)
    optimum = precise_optimum(
        cp.Problem(cp.Minimize((cp.sum_squares(w) / 2 + solution.instance.C * cp.sum(losses)) / unit))
    )
    evidence.close(optimum, 1, tol=CONIC_TOL + gap(solution), scale=1, what="reduced primal")


@for_all_solved(instances())
def test_the_reduced_dual(solution, evidence):
    space, n, unit = FeatureSpace(solution.instance), solution.instance.n, solution.objective
    beta, s, C = cp.Variable(n), cp.Variable(), solution.instance.C / unit  # all in units of the optimum
    w = unit**0.5 * (space.x.T @ beta + s * space.shift)
    constraints = [cp.sum(beta) == 0, cp.abs(beta) <= C, cp.norm1(beta) <= s, s <= 2 * n * C - cp.norm1(beta)]
    optimum = precise_optimum(cp.Problem(cp.Maximize(s - cp.sum_squares(w) / 2), constraints))
    evidence.close(optimum, 1, tol=CONIC_TOL + gap(solution), scale=1, what="reduced dual")


@for_all_solved(instances())
def test_the_fast_solver_which_works_on_this_form(solution, evidence):
    fast = svml_theory.solve(solution.instance)
    assert fast.certificate.optimal, f"svml_theory.solve: {fast.certificate}"
    tol = 2 * (gap(solution) + gap(fast))
    evidence.close(fast.objective, solution.objective, tol=tol, scale=solution.objective, what="fast solver")
