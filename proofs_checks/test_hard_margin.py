"""hard-margin (beyond the slides).

Statement. The hard margin is the distance from tφ(c) to (H − H)/2, where H is the convex hull of the
φ(x_i). So for a sample from a plane, Proposition 2 holds exactly when the in-plane part of the shift
lies in that set.

Assumptions. The margin can be met.
"""

import numpy as np

from .accuracy import w_error
from .harness import for_all_solved
from .oracles import CONIC_TOL, FeatureSpace, nearest_in_half_differences
from .strategies import separable_instances, spread_instances


@for_all_solved(separable_instances() | spread_instances())
def test_the_margin_is_that_distance(solution, evidence):
    space = FeatureSpace(solution.instance)
    distance = nearest_in_half_differences(space.x, space.shift)
    tol = CONIC_TOL + w_error(solution) / solution.w_norm
    evidence.close(1 / solution.w_norm, distance, tol=tol, scale=space.size, what="margin")


@for_all_solved(separable_instances())
def test_the_plane_tilts_by_as_much_as_the_shift_leaves_that_set(solution, evidence):
    space = FeatureSpace(solution.instance)  # the last coordinate is the normal of the sample's plane
    overhang = nearest_in_half_differences(space.x[:, :-1], space.shift[:-1])
    w = space.w(solution.alpha)
    tol = CONIC_TOL + 3 * w_error(solution) / solution.w_norm  # w enters three times
    evidence.close(
        np.linalg.norm(w[:-1]) / solution.w_norm**2, overhang, tol=tol, scale=space.size, what="tilt"
    )
