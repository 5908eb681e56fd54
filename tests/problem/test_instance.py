import math

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from svml_theory import RBF, Instance, Linear, Polynomial, geometry

GOOD = {"X": [[0.0, 1.0], [1.0, 0.0]], "c": [1.0, 1.0], "t": 0.1, "C": 1.0, "kernel": Linear()}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": [[0, math.nan]]}, "X contains NaN"),
        ({"X": np.zeros((0, 2))}, "X has no rows"),
        ({"X": [1.0, 2.0]}, "X must be 2-D"),
        ({"X": [["a", "b"]]}, "X must be an array of real numbers"),
        ({"c": [1.0]}, "c must be a vector of length 2"),
        ({"c": [0.0, 0.0]}, "c is zero in feature space"),
        ({"C": 0}, "C must be positive"),
        ({"C": math.nan}, "C must be a finite number"),
        ({"t": 0}, "t must not be zero"),
        ({"kernel": "rbf"}, "kernel must be like RBF"),
        ({"kernel": lambda X, Z: cdist(X, Z) + 1}, "kernel is indefinite"),
        ({"kernel": lambda X, Z: X @ Z.T + X[:, :1]}, "kernel is not symmetric"),
        ({"kernel": Polynomial(3), "X": [[1e120, 0]]}, "kernel overflows"),
    ],
)
def test_bad_input_names_the_argument_and_the_cause(change, message):
    with pytest.raises(ValueError, match=message):
        Instance(**GOOD | change)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: RBF(0), "sigma must be positive"),
        (lambda: Polynomial(1.5), "degree must be a positive integer"),
        (lambda: Polynomial(2, -1), "coef0 must not be negative"),
        (lambda: geometry.c_p([0, 0], [1, 1]), "w must be a non-zero vector"),
        (lambda: geometry.enclosing_radius([0, 1], -3, [1, 1], 2), "misses the ball"),
        (lambda: geometry.corrected_condition_9(-1, 1, 1), "p must not be negative"),
    ],
)
def test_bad_kernels_and_geometry(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_it_keeps_its_own_copy_of_the_data():
    X = np.eye(2)
    instance = Instance(X, X[0], 1, 1, Linear())
    X[0, 0] = 5
    assert instance.X[0, 0] == instance.c[0] == 1


@pytest.mark.parametrize("columns", [2, 10])
@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1e-150, 0), (1e150, 0), (1, 1e8)])
def test_rbf_keeps_its_digits_in_any_units(columns, unit, offset):
    X = np.random.default_rng(0).normal(size=(20, columns)) + offset
    expected = np.exp(-cdist(X, X, "sqeuclidean") / (2 * 1.5**2))
    np.testing.assert_allclose(RBF(1.5 * unit)(X * unit, X * unit), expected, atol=1e-13)  # rounding
