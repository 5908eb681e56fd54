"""expansion: equation (4).

Statement. The surface is Σ (α_i − α_{i+n}) K(x_i,x) + Σ (α_i + α_{i+n}) t K(c,x) + b = 0.

Assumptions. K there is the base kernel K_o (our reading).
"""

import numpy as np

from svml_theory.models import linear_primal

from .accuracy import GAP_FLOOR, summed_size, w_error
from .harness import for_all_solved
from .oracles import ROUNDING_TOL, FeatureSpace
from .strategies import any_instances, explicit_kernels, instances


@for_all_solved(any_instances)
def test_it_is_the_plane_of_the_shifted_points(solution, evidence):
    space = FeatureSpace(solution.instance)
    expected = space.z @ space.w(solution.alpha) + solution.b
    scale = summed_size(solution) * space.size + abs(solution.b)
    evidence.close(solution.decision_function(space.Z), expected, tol=ROUNDING_TOL, scale=scale, what="(4)")


@for_all_solved(instances(explicit_kernels))
def test_it_is_the_plane_of_the_primal(solution, evidence):
    instance, model = solution.instance, linear_primal(solution.instance)
    model.solve()
    w, b = model.variables["w"].value, model.variables["b"].value  # these never pass through α
    space = FeatureSpace(instance)

    # The primal is strongly convex, so the excess of its value over the dual's bounds the error in this w.
    slack = np.maximum(1 - instance.y * (instance.shifted_features() @ w + b), 0)
    excess = max(w @ w / 2 + instance.C * slack.sum() - solution.certificate.dual, 0)
    error = w_error(solution) + np.sqrt(2 * (excess + GAP_FLOOR * solution.objective))
    evidence.close(
        solution.decision_function(space.Z) - solution.b,  # b need not be unique
        instance.kernel.features(space.Z) @ w,
        tol=2 * error / solution.w_norm,
        scale=solution.w_norm * space.size,
        what="(4) against the primal",
    )
