"""svml-distance: equations (13)–(14), the distance from φ(z) to the surface.

We read the numerator of (14) with (3) and its denominator with (1)–(2), both summed over the 2n copies,
and the denominator of (13) as ‖w‖. In this file a row is one copy, with its label y.
"""

import numpy as np

from svml_theory.symbolic import approximately, implies, norm, reals, sqrt, total, vectors

from .definitions.accuracy import summed_size
from .definitions.oracles import FeatureSpace
from .definitions.strategies import any_instances, generalised
from .harness.decorators import for_all_solved, theorem

w, z, x = vectors("w z x")
b = reals("b")
copy_i, copy_j = vectors("copy", "i"), vectors("copy", "j")  # their inner products are (1)–(3)
(alpha_i, y_i), (alpha_j, y_j) = reals("alpha y", "i"), reals("alpha y", "j")

equation_13 = abs(w @ z + b) / norm(w)
denominator = total(total(y_i * y_j * alpha_i * alpha_j * (copy_i @ copy_j), "i"), "j")
equation_14 = abs(total(y_i * alpha_i * (copy_i @ z)) + b) / sqrt(denominator)


@theorem
def test_13(proof):
    """As printed: (13), |w·φ(z) + b|/‖w‖, is the least distance from φ(z) to a point of the hyperplane."""
    proof.assume(w @ w > 0)
    foot = z - (w @ z + b) / (w @ w) * w
    proof.conclude(
        implies(w @ x + b == 0, equation_13 <= norm(z - x)),
        (w @ foot + b == 0) & (norm(z - foot) == equation_13),
    )


@theorem
def test_14(proof):
    """As printed: (14) equals (13) for w = Σ α y φ, summed over the copies."""
    proof.let(w @ w > 0)
    proof.assume(w @ z == total(alpha_i * y_i * (copy_i @ z)))
    proof.assume(w @ copy_j == total(alpha_i * y_i * (copy_i @ copy_j), "i"))
    proof.assume(w @ w == total(alpha_j * y_j * (copy_j @ w), "j"))
    proof.add_up(
        alpha_j * y_j * (w @ copy_j) == total(alpha_j * y_j * alpha_i * y_i * (copy_i @ copy_j), "i"), "j"
    )
    proof.conclude(equation_14 == equation_13)


@for_all_solved(any_instances, general=generalised(any_instances), supports="test_14")
def test_against_the_nearest_point_of_the_plane(solution, evidence):
    instance, space = solution.instance, FeatureSpace(solution.instance)
    normal = space.w(solution.alpha)
    shortest_steps = np.linalg.lstsq(normal[None], -(space.z @ normal + solution.b)[None], rcond=None)[0]
    expected = np.linalg.norm(shortest_steps, axis=0)

    weights = instance.y * solution.alpha
    printed = np.abs(weights @ instance.cross_kernel(space.Z) + solution.b)
    printed /= np.sqrt(weights @ instance.shifted_gram() @ weights)
    # ‖w‖² is a difference of terms of the size summed_size², each rounded at about 1e-14 of that.
    limits = {
        "tol": 1e-13 * (summed_size(solution) / np.linalg.norm(normal)) ** 2,
        "scale": space.size + expected.max(),
    }
    proved = approximately(equation_13, {"w": normal, "z": space.z[0], "b": solution.b})
    evidence.close(printed, expected, what="(14) as printed", **limits)
    evidence.close(solution.distance(space.Z), expected, what="Solution.distance", **limits)
    evidence.close(solution.distance(space.Z)[0], proved, what="proved (13)", **limits)
