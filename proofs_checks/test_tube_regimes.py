"""tube-regimes (beyond the slides).

Statement. If ε > 0 then s = ‖β‖₁. If ε < 0, there is no tube and s = 2nC − ‖β‖₁. Always
ε ≤ 2nCt²K_o(c,c) − 1, so with the RBF kernel, C = 100 and t = 0.01 there is no tube up to n = 50.

Assumptions. C is finite.
"""

from dataclasses import replace

import numpy as np

from .accuracy import gap, summed_size, w_error
from .harness import for_all_solved
from .oracles import FeatureSpace
from .strategies import SLIDES_SETTINGS, instances

circle = SLIDES_SETTINGS[0]


@for_all_solved(instances(), circle, replace(circle, X=circle.X[:50]))
def test_the_sign_of_epsilon_fixes_s(solution, evidence):
    epsilon, s, length = solution.epsilon, solution.alpha.sum(), np.abs(solution.beta).sum()
    room = 2 * solution.instance.n * solution.instance.C - length - s
    # Written as products, which the gap bounds, so that an ε of nearly zero demands nearly nothing.
    # They also multiply the rounding of ε, which is a sum of terms of this size, less 1.
    terms = summed_size(solution) * np.linalg.norm(FeatureSpace(solution.instance).shift)
    rounding = 4 * np.finfo(float).eps * (1 + terms) * (s + room) / solution.objective
    limits = {"tol": 2 * gap(solution) + rounding, "scale": solution.objective}
    evidence.close(max(epsilon, 0) * (s - length), 0, what="s = |beta|_1", **limits)
    evidence.close(min(epsilon, 0) * room, 0, what="s = 2nC - |beta|_1", **limits)


@for_all_solved(instances(), replace(circle, X=circle.X[:50]))
def test_the_bound_on_epsilon(solution, evidence):
    instance, shift = solution.instance, np.linalg.norm(FeatureSpace(solution.instance).shift)
    bound = 2 * instance.n * instance.C * shift**2 - 1
    scale = 1 + shift * solution.w_norm
    tol = 1e-15 + shift * w_error(solution) / scale  # the first term is the rounding of the −1
    evidence.at_most(solution.epsilon, bound, tol=tol, scale=scale, what="epsilon")
