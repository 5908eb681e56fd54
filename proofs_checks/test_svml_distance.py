"""svml-distance: equations (13)–(14).

Statement. The distance from φ(z) to the surface is
|Σ y_i α_i K(x_i,z) + b| / (ΣΣ y_i y_j α_i α_j K(x_i,x_j))^½.

Assumptions (our reading). The numerator uses (3) and the denominator (1)–(2), the sums run over the 2n
copies, and the denominator of (13) is ‖w‖.
"""

import numpy as np

from .accuracy import summed_size
from .harness import for_all_solved
from .oracles import FeatureSpace
from .strategies import any_instances


@for_all_solved(any_instances)
def test_against_the_nearest_point_of_the_plane(solution, evidence):
    instance, space = solution.instance, FeatureSpace(solution.instance)
    w = space.w(solution.alpha)
    shortest_steps = np.linalg.lstsq(w[None], -(space.z @ w + solution.b)[None], rcond=None)[0]
    expected = np.linalg.norm(shortest_steps, axis=0)

    weights = instance.y * solution.alpha
    printed = np.abs(weights @ instance.cross_kernel(space.Z) + solution.b)
    printed /= np.sqrt(weights @ instance.shifted_gram() @ weights)
    # ‖w‖² is a difference of terms of the size summed_size², each rounded at about 1e-14 of that.
    limits = {
        "tol": 1e-13 * (summed_size(solution) / np.linalg.norm(w)) ** 2,
        "scale": space.size + expected.max(),
    }
    evidence.close(printed, expected, what="(14) as printed", **limits)
    evidence.close(solution.distance(space.Z), expected, what="Solution.distance", **limits)
