"""How far a certified solution can be from the optimum. Checks on solutions take their tolerance from here.

So a solver that only just certifies is not failed for it, and an accurate one is held to its accuracy.
"""

import numpy as np

from svml_theory import Solution

GAP_FLOOR = 1e-12  # a smaller computed gap is rounding, and promises nothing more


def gap(solution: Solution) -> float:
    """The relative gap, with what the slight infeasibility that a certificate allows could hide.

    For a soft margin, gap · objective is also Σ α (margin − 1)₊ + Σ (C − α) ξ, and bounds each term of it.
    """
    residuals = solution.certificate.residuals
    hidden = (residuals["stationarity"] + residuals["dual_feasibility"]) * (1 + abs(solution.b))
    return abs(solution.certificate.gap) + 2 * hidden + GAP_FLOOR


def w_error(solution: Solution) -> float:
    """A bound on ‖w − w*‖. The dual is strongly concave in w, so ½‖w − w*‖² ≤ primal − dual."""
    return float(np.sqrt(2 * gap(solution) * solution.objective))


def summed_size(solution: Solution) -> float:
    """Σ α ‖shifted point‖: the size of the terms that cancel in w, and so the scale of its rounding."""
    return float(solution.alpha @ np.sqrt(np.abs(solution.instance.shifted_gram().diagonal())))
