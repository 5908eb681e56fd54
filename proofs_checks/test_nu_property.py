"""nu-property (beyond the slides).

Statement. #{|f(x_i)| > |ε|} ≤ ‖β‖₁/C ≤ #{|f(x_i)| ≥ |ε|}.

Assumptions. C is finite.
"""

import numpy as np

from .accuracy import gap
from .harness import for_all_solved
from .strategies import SLIDES_SETTINGS, instances


@for_all_solved(instances(), SLIDES_SETTINGS[0])
def test_beta_counts_the_points_outside_the_tube(solution, evidence):
    C, length = solution.instance.C, np.abs(solution.beta).sum()
    beyond = np.abs(solution.decision_function(solution.instance.X)) - abs(solution.epsilon)
    # Points within `band` of the edge count as on it. For the others, the gap bounds band · (error in β).
    band = np.sqrt(gap(solution))
    limits = {"tol": 2 * gap(solution) / band, "scale": solution.objective}
    evidence.at_most(C * np.sum(beyond > band), length, what="points outside the tube", **limits)
    evidence.at_most(length, C * np.sum(beyond >= -band), what="points outside or on the tube", **limits)
