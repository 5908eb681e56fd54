"""ocsvm-distance: equations (10)–(12).

Statement. For the one-class SVM, the distance from φ(z) to the smallest sphere is
R − (ΣΣ α_i α_j K(x_i,x_j) − 2 Σ α_j K(x_j,z) + K(z,z))^½, with R² = K(x,x) + ΣΣ α_i α_j K(x_i,x_j) + 2b*.

Assumptions. K(x,x) is constant. Σα = 1, 0 ≤ α ≤ C and b* = −ρ (our reading). The distance is signed,
positive inside.
"""

import numpy as np
from hypothesis import strategies as st
from sklearn.svm import OneClassSVM

from svml_theory import models

from .accuracy import GAP_FLOOR
from .harness import for_all
from .oracles import features
from .strategies import rbf_kernels, samples


@st.composite
def problems(draw):
    X = draw(samples())
    # 1/C points may lie outside. Were that a whole number, the radius would not be unique.
    return X, 1 / (draw(st.integers(0, len(X) - 1)) + 0.4), draw(rbf_kernels)


def centre_error(*solutions):
    """Both duals are strongly concave in the centre, so a gap bounds its error."""
    assert all(solution.certificate.optimal for solution in solutions)
    return sum(np.sqrt(2 * (abs(solution.certificate.gap) + GAP_FLOOR)) for solution in solutions)


def unseen(X):
    return np.vstack([X, np.random.default_rng(0).uniform(-1.5, 1.5, (4, X.shape[1]))])


@for_all(problems(), solves=True)
def test_against_the_smallest_sphere_in_coordinates(problem, evidence):
    X, C, kernel = problem
    machine, sphere = models.ocsvm_dual(*problem).solve(), models.sphere_primal(*problem).solve()
    phi = features(kernel, unseen(X))
    from_centre = np.linalg.norm(phi - sphere.alpha @ phi[: len(X)], axis=1)
    radius = np.sort(from_centre[: len(X)])[::-1][int(1 / C)]
    # An error in the centre moves both the radius and the distance from the centre.
    tol = 2 * centre_error(machine, sphere)
    evidence.close(machine.distance(unseen(X)), radius - from_centre, tol=tol, scale=1, what="(10)-(12)")


@for_all(problems(), solves=True)
def test_the_four_models_against_libsvm(problem, evidence):
    X, C, kernel = problem
    libsvm = OneClassSVM(gamma=0.5 / kernel.sigma**2, nu=1 / (len(X) * C), tol=1e-9, max_iter=10**6).fit(X)
    weights, vectors = C * libsvm.dual_coef_[0], libsvm.support_vectors_  # it solves with Σα = 1/C
    squared = weights @ kernel(vectors, vectors) @ weights
    for build, optimum in (
        (models.ocsvm_primal, -squared / 2),
        (models.ocsvm_dual, -squared / 2),
        (models.sphere_primal, 1 - squared),
        (models.sphere_dual, 1 - squared),
    ):
        model = build(*problem)
        solution = model.solve()
        # libsvm keeps its kernel in float32: 1e-6 is its best, and the square root of that for the centre.
        evidence.close(model.problem.value, optimum, tol=1e-6, scale=1, what=build.__name__)
        values = solution.decision_function(unseen(X)), C * libsvm.decision_function(unseen(X))
        evidence.close(*values, tol=1e-3, scale=1, what="decision function")
