"""The certificate of a variant, on problems small enough to work by hand."""

import math
from types import SimpleNamespace

import cvxpy as cp
import numpy as np
import pytest
from scipy.sparse import csr_array

from svml_theory import Instance, Linear, models
from svml_theory._convex import LEFT_OUT
from svml_theory.models._cones import curved_breach, inward_directions
from svml_theory.models._conic import EPS, ConicAnswer


def cones(**sizes):
    return SimpleNamespace(**{"zero": 0, "nonneg": 0, "soc": [], "psd": [], "exp": 0, "p3d": []} | sizes)


@pytest.mark.parametrize(
    ("kind", "vector", "dual", "breach"),
    [
        ({"soc": [3]}, [5, 3, 4], False, 0),
        ({"soc": [3]}, [2, 3, 4], False, 3 / 4),
        ({"soc": [2, 2]}, [0, 0, 1, 2], True, 1 / 2),
        ({"psd": [2]}, [1, 2 * 2**0.5, 1], False, 8**-0.5),  # [[1, 2], [2, 1]] has the eigenvalue −1
        ({"exp": 1}, [0.25, 0.5, 1], False, 0),
        ({"exp": 1}, [1, 2, 2], False, math.e**0.5 - 1),
        ({"exp": 1}, [1, 1, 2], False, math.e / 2 - 1),
        ({"exp": 1}, [-1, 0, 1], False, 0),
        ({"exp": 1}, [-1, 0, -0.5], False, 0.5),
        ({"exp": 1}, [0.5, 0, 1], False, 0.5),
        ({"exp": 1}, [-1, -0.5, 0.25], True, math.e**-0.5 - 0.25),  # −u exp(v/u − 1) ≤ w
        ({"p3d": [0.25]}, [1, 16, -9], False, 1 / 16),
        ({"p3d": [0.25]}, [16, 1, 9], False, 7 / 16),
        ({"psd": [2], "p3d": [0.5, 0.25]}, [1, 0, 1, 1, 1, 1, 1, 16, 9], False, 1 / 16),
        ({"p3d": [0.25]}, [1, 48, 33], True, 1 / 48),  # (4u)^¼ (4v/3)^¾ = 32
        ({"p3d": [0.25]}, [-1, 4, 0], False, 1 / 4),
        ({"p3d": [0.25]}, [4, -1, 0], False, 1 / 4),
    ],
)
def test_breaches_of_each_cone(kind, vector, dual, breach):
    found = curved_breach(np.array(vector, dtype=float), cones(**kind), dual=dual, by_columns=True)
    assert found == pytest.approx(breach)


def test_a_cone_that_is_not_known_is_refused():
    with pytest.raises(ValueError, match="does not know"):
        curved_breach(np.ones(3), cones(), dual=False, by_columns=True)


def answer(x, z, P=0.5, q=3.0, stated=0.0):
    """min ½Px² + qx + 5  s.t.  0x = 0,  −x/8 ≤ −1/2. The optimum is 21, at x = 4 and z = (0, 40)."""
    A, b, x, z = csr_array([[0], [-0.125]]), np.array([0, -0.5]), np.array([x]), np.array([0, z])
    conic = ConicAnswer(
        csr_array([[P]]), np.array([q]), 5, A, b, cones(zero=1, nonneg=1), {}, "", x, 0 * b, z, None
    )
    return conic.certificate(cp.Minimize(P * x[0] ** 2 / 2 + q * x[0] + 5 + stated), 1e-6)


def test_the_optimum_has_only_the_rounding_of_its_sums():
    certificate = answer(4.0, 40.0)
    assert (certificate.primal, certificate.dual, certificate.optimal) == (21, 21, True)
    assert certificate.rounding / EPS == pytest.approx(4 * (2 + 3 + 5) * 4 / 21)


def test_a_feasible_answer_that_is_not_the_best():
    certificate = answer(6.0, 48.0)
    assert (certificate.primal, certificate.dual, certificate.feasible) == (32, 20, True)
    assert certificate.gap == certificate.residuals["complementarity"] == 12 / 32


def test_an_answer_with_both_residuals():
    certificate = answer(2.0, 16.0)
    assert certificate.residuals["primal_feasibility"] == pytest.approx(0.25 / 0.75)
    assert certificate.residuals["stationarity"] == pytest.approx(2 / 6)
    assert certificate.rounding == pytest.approx((0.25 * 16 + 2 * 2) / 12)


def test_no_relative_gap_applies_to_zero():
    certificate = answer(5.0, 0.0, P=0, q=-1)
    assert certificate.gap == certificate.residuals["complementarity"] == math.inf


def test_a_constant_objective_has_an_absolute_gap():
    assert answer(5.0, 7.0, P=0, q=0).optimal
    assert answer(5.0, 7.0, P=0, q=0, stated=0.25).gap == 0.25


@pytest.mark.parametrize("kind", [{"soc": [3]}, {"psd": [3]}, {"exp": 1}, {"p3d": [0.1]}])
@pytest.mark.parametrize("by_columns", [True, False])
def test_a_unit_ball_round_the_inward_direction_lies_in_the_cone(kind, by_columns):
    (centre,) = inward_directions(cones(**kind), by_columns=by_columns)
    for step in np.random.default_rng(0).normal(size=(200, len(centre))):
        point = centre + step / np.linalg.norm(step)
        assert curved_breach(point, cones(**kind), dual=False, by_columns=by_columns) == 0


def test_what_a_dual_variant_may_lose():
    model = models.kernel_dual(Instance([[0.0], [3.0]], [4.0], 0.5, 10, Linear()))
    model.variables["alpha"].value = np.array([1.0, 0, 0, 1])  # on copies of norm at most 2 and 5
    assert model._side.rounding(None, SimpleNamespace(b=[]), None)[1] / LEFT_OUT == pytest.approx(49 / 2)
