"""shifted-kernel: equations (1)–(3). The vectors lie in feature space, so u @ v is a value of K_o."""

import numpy as np

from svml_theory.symbolic import approximately, reals, vectors

from .definitions.oracles import ROUNDING_TOL, FeatureSpace
from .definitions.strategies import explicit_kernels, generalised, small_instances
from .harness.decorators import for_all, theorem

x_i, x_j, c = vectors("x_i x_j c")
y_i, y_j, t = reals("y_i y_j t")
shifted_kernel = x_i @ x_j + y_j * t * (x_i @ c) + y_i * t * (c @ x_j) + y_j * y_i * t**2 * (c @ c)
cross_kernel = x_i @ x_j + y_i * t * (c @ x_j)


@theorem
def test_two_shifted_points(proof):
    """As printed: (1)–(2) is the inner product of two shifted points."""
    proof.conclude(shifted_kernel == (x_i + y_i * t * c) @ (x_j + y_j * t * c))


@theorem
def test_one_shifted_point(proof):
    """As printed: (3) is the inner product of a shifted point with one that is not."""
    proof.conclude(cross_kernel == (x_i + y_i * t * c) @ x_j)


@for_all(small_instances() | generalised(small_instances()), supports="test_two_shifted_points")
def test_the_library_computes_those_formulas(instance, evidence):
    space, n = FeatureSpace(instance), instance.n
    gram, cross = instance.shifted_gram(), instance.cross_kernel(instance.X)
    limits = {"tol": ROUNDING_TOL, "scale": space.size**2}
    for i, j in np.random.default_rng(0).integers(2 * n, size=(4, 2)):
        values = {"x_i": space.x[i % n], "x_j": space.x[j % n], "c": space.shift / instance.t}
        values |= {"y_i": space.y[i], "y_j": space.y[j], "t": instance.t}
        evidence.close(gram[i, j], approximately(shifted_kernel, values), what="proved (1)-(2)", **limits)
        evidence.close(cross[i, j % n], approximately(cross_kernel, values), what="proved (3)", **limits)
    evidence.close(gram, space.shifted @ space.shifted.T, what="(1)-(2)", **limits)
    evidence.close(instance.cross_kernel(space.Z), space.shifted @ space.z.T, what="(3)", **limits)


@for_all(small_instances(explicit_kernels), supports="test_two_shifted_points")
def test_the_library_feature_maps_have_that_kernel(instance, evidence):
    shifted, scale = instance.shifted_features(), FeatureSpace(instance).size ** 2
    evidence.close(
        shifted @ shifted.T, instance.shifted_gram(), tol=ROUNDING_TOL, scale=scale, what="features"
    )
