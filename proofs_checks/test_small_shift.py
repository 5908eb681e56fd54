"""small-shift (beyond the slides).

Statement. The surface is Σ (K_o⁻¹1)_i K_o(x_i,x) = 1, whichever row c = x_j is.

Assumptions. A hard margin, an invertible Gram matrix, and 0 < t‖e_j − a‖₁ ≤ 1 with
a = K_o⁻¹1 / (1ᵀK_o⁻¹1).
"""

from dataclasses import replace

import numpy as np
from hypothesis import strategies as st

from svml_theory import Solution

from .accuracy import w_error
from .harness import for_all_solved
from .strategies import between, spread_instances


def interpolating_weights(instance):
    return np.linalg.solve(instance.kernel(instance.X, instance.X), np.ones(instance.n))


@st.composite
def small_shifts(draw):
    instance = draw(spread_instances())
    j, weights = draw(st.integers(0, instance.n - 1)), interpolating_weights(instance)
    length = np.abs(np.eye(instance.n)[j] - weights / weights.sum()).sum()
    return replace(instance, c=instance.X[j], t=draw(st.just(1.0) | between(0.01, 1)) / (length or 1))


@for_all_solved(small_shifts())
def test_the_surface_interpolates_the_constant(solution, evidence):
    instance = solution.instance
    Z = np.vstack([instance.X, np.random.default_rng(0).uniform(-1, 7, (20, 2))])
    expected = (instance.kernel(Z, instance.X) @ interpolating_weights(instance) - 1) / instance.t
    values = Solution(instance, solution.alpha).decision_function(Z)  # with the midpoint b
    # The error in w enters through φ(z), and through the midpoint by φ(x_i) and tφ(c).
    tol = (2 + instance.t) * w_error(solution) / solution.w_norm
    evidence.close(values, expected, tol=tol, scale=solution.w_norm, what="surface")
