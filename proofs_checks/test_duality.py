"""duality (beyond the slides).

Statement. The primal and the dual, in explicit features and in kernel space, share one optimum, and
their solutions meet the KKT conditions.

Assumptions. The kernel is positive semidefinite; a hard margin can be met.
"""

import numpy as np
import sympy as sp
from hypothesis import strategies as st

from svml_theory import RBF, Instance, models

from .accuracy import gap
from .harness import exact, for_all_solved
from .oracles import FeatureSpace
from .strategies import HAND_SOLVED, SLIDES_SETTINGS, any_instances

MODEL_TOL = 1e-6  # the accuracy that the reference models promise
# All 2n points lie on the margin, so each one's rounding enters the complementarity sum, times C.
ALL_ON_THE_MARGIN = Instance(
    X=[
        [0.572, 0.102, -0.512, -0.331],
        [-0.363, -0.22, 0.603, -0.818],
        [-0.253, 0.583, 0.517, 0.208],
        [-0.739, -0.28, 0.742, 0.956],
    ],
    c=[0.71, 0.416, 0.233, 0.213],
    t=10**0.2,
    C=10**1.3,
    kernel=RBF(10**-0.45),
)


@for_all_solved(any_instances, *SLIDES_SETTINGS)
def test_the_models_agree(solution, evidence):
    builders = [models.kernel_primal, models.kernel_dual]
    if hasattr(solution.instance.kernel, "features"):
        builders += [models.linear_primal, models.linear_dual]
    limits = {"tol": MODEL_TOL + gap(solution), "scale": solution.objective}
    for build in builders:
        model = build(solution.instance)
        theirs = model.solve()
        assert theirs.certificate.optimal, f"{build.__name__}: {theirs.certificate}"
        evidence.close(theirs.objective, solution.objective, what=build.__name__, **limits)
        # cvxpy's own value too, which neither the finish nor the certificate has touched
        evidence.close(model.problem.value, solution.objective, what=f"{build.__name__}.problem", **limits)


@for_all_solved(any_instances, ALL_ON_THE_MARGIN)
def test_the_kkt_conditions_in_coordinates(solution, evidence):
    space, alpha, C = FeatureSpace(solution.instance), solution.alpha, solution.instance.C
    w = space.w(alpha)
    shortfall = 1 - space.y * (space.shifted @ w + solution.b)
    if solution.instance.hard_margin:  # its gap is of second order in the length of w
        products, tol = alpha @ np.abs(shortfall), 4 * np.sqrt(gap(solution))
    else:
        products = alpha @ np.maximum(-shortfall, 0) + (C - alpha) @ np.maximum(shortfall, 0)
        # These coordinates give each inner product to 1e-14 of size², and a margin sums them, weighted by α.
        margin_rounding = 1e-14 * space.size**2 * alpha.sum()
        tol = gap(solution) + len(alpha) * C * margin_rounding / solution.objective
    evidence.close(products, 0, tol=tol, scale=solution.objective, what="complementarity")
    evidence.close(
        alpha.sum() - w @ w / 2, solution.objective, tol=tol, scale=solution.objective, what="dual value"
    )


@for_all_solved(st.sampled_from([instance for instance, _ in HAND_SOLVED]))
def test_the_cases_solved_by_hand(solution, evidence):
    optimum = dict(HAND_SOLVED)[solution.instance]
    evidence.close(solution.objective, optimum, tol=2 * gap(solution), scale=optimum, what="objective")


@exact
def test_those_cases_have_no_gap():
    half, eighth = sp.Rational(1, 2), sp.Rational(1, 8)
    answers = (([half / 2] * 4, 0), ([2, 0, 0, 2], -1), ([eighth] * 4, -half / 2))
    for (instance, optimum), (alpha, b) in zip(HAND_SOLVED, answers, strict=True):
        C, y = sp.Rational(instance.C), [1, 1, -1, -1]
        shifted = sp.Matrix(instance.shifted_features().astype(int))
        w = shifted.T * sp.Matrix([a * label for a, label in zip(alpha, y, strict=True)])
        slack = sum(max(0, 1 - label * (value + b)) for label, value in zip(y, shifted * w, strict=True))
        assert sum(alpha[:2]) == sum(alpha[2:]) and max(alpha) <= C
        assert w.dot(w) / 2 + C * slack == sum(alpha) - w.dot(w) / 2 == sp.Rational(optimum)
