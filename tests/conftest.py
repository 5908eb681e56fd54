import math

import numpy as np
import pytest
from sklearn.datasets import load_iris, load_wine
from sklearn.preprocessing import scale

from proofs_checks.definitions.strategies import SLIDES_SETTINGS
from svml_theory import RBF, Instance, Linear, Polynomial
from svml_theory._support.synthetic import circle

iris, wine, ring = scale(load_iris().data), scale(load_wine().data), circle(60)


def laplacian(X, Z):
    return np.exp(-np.abs(X[:, None] - Z).sum(axis=2))


DEMANDING = {
    **dict(zip(("figure 1a", "figure 1b", "figure 1c", "figure 2b"), SLIDES_SETTINGS, strict=True)),
    "iris": Instance(iris, iris[0], 0.01, 1e5, RBF(1.5)),
    "iris, linear": Instance(iris, iris[0], 0.01, 100, Linear()),
    "wine, quadratic": Instance(wine, wine[0], 0.01, 100, Polynomial(2)),
    "duplicate rows": Instance(np.repeat(ring[:20], 3, axis=0), ring[0], 0.01, 1e5, RBF(0.9)),
    "one row": Instance(ring[:1], ring[0], 0.01, 100, RBF(0.9)),
    "tiny units": Instance(1e-9 * ring, 1e-9 * ring[0], 0.01, 1e5, RBF(0.9e-9)),
    "far from the origin": Instance(ring + 1e7, ring[0] + 1e7, 0.01, 1e5, RBF(0.9)),
    "hard margin": Instance(ring, ring[0], 0.1, math.inf, RBF(0.9)),
    "the user's kernel": Instance(ring, ring[0], 0.01, 1e3, laplacian),
}


@pytest.fixture(params=DEMANDING)
def demanding(request):
    """Instances that both the reference models and the fast solver must certify."""
    return DEMANDING[request.param]
