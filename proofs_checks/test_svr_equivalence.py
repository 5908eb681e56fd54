"""svr-equivalence (beyond the slides).

Statement. u = w − tsφ(c), with the same b, solves ε-insensitive support vector regression for the targets
−ts K_o(c,x_i), the tube |ε| and the same C.

Assumptions. C is finite. The targets and the tube depend on the solution, so this is no way to compute it.
"""

import cvxpy as cp
import numpy as np

from .accuracy import gap
from .harness import for_all_solved
from .oracles import CONIC_TOL, FeatureSpace, precise_optimum
from .strategies import SLIDES_SETTINGS, instances


@for_all_solved(instances(), SLIDES_SETTINGS[0])
def test_no_regression_does_better(solution, evidence):
    space, C, s = FeatureSpace(solution.instance), solution.instance.C, solution.alpha.sum()
    u, targets, tube = (
        space.w(solution.alpha) - s * space.shift,
        -s * space.x @ space.shift,
        abs(solution.epsilon),
    )
    ours = u @ u / 2 + C * np.maximum(np.abs(space.x @ u + solution.b - targets) - tube, 0).sum()
    unit = solution.objective + ours

    # The regression's own dual: any feasible point of it is a lower bound, and cvxpy finds the best.
    beta = cp.Variable(len(targets))  # in units of `unit`
    dual = targets @ beta - tube * cp.norm1(beta) - cp.sum_squares(unit**0.5 * space.x.T @ beta) / 2
    best = precise_optimum(cp.Problem(cp.Maximize(dual), [cp.sum(beta) == 0, cp.abs(beta) <= C / unit]))
    evidence.close(ours / unit, best, tol=CONIC_TOL + 2 * gap(solution), scale=1, what="regression objective")
