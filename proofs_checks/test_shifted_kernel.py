"""shifted-kernel: equations (1)–(3).

Statement. The inner product of two shifted points is
K_o(x_i,x_j) + y_j t K_o(x_i,c) + y_i t K_o(c,x_j) + y_i y_j t² K_o(c,c), and that of a shifted
point with an unshifted one is K_o(x_i,x) + y_i t K_o(c,x).

Assumptions. None beyond K_o(x,z) = φ(x)·φ(z).
"""

import numpy as np
import sympy as sp

from .harness import exact, for_all
from .oracles import ROUNDING_TOL, FeatureSpace
from .strategies import explicit_kernels, instances
from .symbols import is_zero

SYMBOLS = K_ij, K_ic, K_cj, K_cc, y_i, y_j, t = sp.symbols("K_ij K_ic K_cj K_cc y_i y_j t")
SHIFTED = K_ij + y_j * t * K_ic + y_i * t * K_cj + y_i * y_j * t**2 * K_cc
CROSS = K_ij + y_i * t * K_cj


@exact
def test_the_formulas_expand_the_inner_products():
    # One coordinate is enough: both sides are sums over the coordinates of φ.
    x_i, x_j, c = sp.symbols("x_i x_j c")
    base = {K_ij: x_i * x_j, K_ic: x_i * c, K_cj: c * x_j, K_cc: c * c}
    assert is_zero(SHIFTED.subs(base) - (x_i + y_i * t * c) * (x_j + y_j * t * c))
    assert is_zero(CROSS.subs(base) - (x_i + y_i * t * c) * x_j)


@for_all(instances())
def test_the_library_computes_those_formulas(instance, evidence):
    X, c, K, y = np.tile(instance.X, (2, 1)), instance.c[None], instance.kernel, instance.y
    values = K(X, X), K(X, c), K(c, X), K(c, c), y[:, None], y, instance.t
    shifted, cross = sp.lambdify(SYMBOLS, (SHIFTED, CROSS))(*values)
    limits = {"tol": ROUNDING_TOL, "scale": FeatureSpace(instance).size ** 2}
    evidence.close(instance.shifted_gram(), shifted, what="(1)-(2)", **limits)
    evidence.close(instance.cross_kernel(X), cross, what="(3)", **limits)


@for_all(instances())
def test_against_explicitly_shifted_features(instance, evidence):
    space = FeatureSpace(instance)
    limits = {"tol": ROUNDING_TOL, "scale": space.size**2}
    evidence.close(instance.shifted_gram(), space.shifted @ space.shifted.T, what="(1)-(2)", **limits)
    evidence.close(instance.cross_kernel(space.Z), space.shifted @ space.z.T, what="(3)", **limits)


@for_all(instances(explicit_kernels))
def test_the_library_feature_maps_have_that_kernel(instance, evidence):
    shifted, scale = instance.shifted_features(), FeatureSpace(instance).size ** 2
    evidence.close(
        shifted @ shifted.T, instance.shifted_gram(), tol=ROUNDING_TOL, scale=scale, what="features"
    )
