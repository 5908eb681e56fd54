"""The four SVML problems, over the 2n shifted points."""

import cvxpy as cp
import numpy as np

from .._problem import Instance
from ._factor import factor, require_small
from ._model import Model
from ._parts import box, slack_terms


def linear_primal(instance: Instance) -> Model:
    """min ½‖w‖² + CΣξ  s.t.  y_i (w·(φ(x_i) + y_i tφ(c)) + b) ≥ 1 − ξ_i,  ξ ≥ 0.

    Variables ``w``, ``b`` and ``xi``; constraints ``margin`` and ``slack``.
    A hard margin has no ``xi`` and no ``slack``. The kernel needs an explicit feature map.
    """
    shifted, y = instance.shifted_features(), instance.y
    w, b = cp.Variable(shifted.shape[1], name="w"), cp.Variable(name="b")
    xi, penalty, slack = slack_terms(2 * instance.n, instance.C)

    objective = cp.Minimize(cp.sum_squares(w) / 2 + penalty)
    margin = cp.multiply(y, shifted @ w + b) >= 1 - xi
    return Model(instance, objective, {"margin": margin, **slack}, linear_primal)


def linear_dual(instance: Instance) -> Model:
    """max Σα − ½‖Σ α_i y_i (φ(x_i) + y_i tφ(c))‖²  s.t.  Σ y_i α_i = 0,  0 ≤ α ≤ C.

    Variable ``alpha``; constraints ``balance``, ``lower`` and, unless the margin is hard, ``upper``.
    The kernel needs an explicit feature map.
    """
    shifted, y = instance.shifted_features(), instance.y
    alpha = cp.Variable(2 * instance.n, name="alpha")

    w = shifted.T @ cp.multiply(y, alpha)
    objective = cp.Maximize(cp.sum(alpha) - cp.sum_squares(w) / 2)
    return Model(instance, objective, {"balance": y @ alpha == 0, **box(alpha, instance.C)}, linear_dual)


def kernel_primal(instance: Instance) -> Model:
    """The primal, with w in the span of φ(x_1), …, φ(x_n) and φ(c) by the representer theorem.

    Factor their Gram matrix as L Lᵀ. The rows of L are then their coordinates in an orthonormal
    basis of the span, and the variable ``w`` holds those of w. The names are `linear_primal`'s.
    """
    require_small(instance.n)
    L, y, t = factor(instance.kernel(instance.points, instance.points)), instance.y, instance.t
    phi_x, phi_c = np.tile(L[: instance.n], (2, 1)), instance.shift.weights @ L[instance.n :]
    w, b = cp.Variable(L.shape[1], name="w"), cp.Variable(name="b")
    xi, penalty, slack = slack_terms(2 * instance.n, instance.C)

    objective = cp.Minimize(cp.sum_squares(w) / 2 + penalty)
    margin = cp.multiply(y, (phi_x + np.outer(y, t * phi_c)) @ w + b) >= 1 - xi
    return Model(instance, objective, {"margin": margin, **slack}, kernel_primal)


def kernel_dual(instance: Instance) -> Model:
    """max Σα − ½ ΣΣ α_i α_j y_i y_j K_ij  s.t.  Σ y_i α_i = 0,  0 ≤ α ≤ C,  with K from (1)–(2).

    The double sum is written as ‖Lᵀ(y ∘ α)‖², where K = L Lᵀ. The names are `linear_dual`'s.
    """
    require_small(instance.n)
    L, y = factor(instance.shifted_gram()), instance.y
    alpha = cp.Variable(2 * instance.n, name="alpha")

    objective = cp.Maximize(cp.sum(alpha) - cp.sum_squares(L.T @ cp.multiply(y, alpha)) / 2)
    return Model(instance, objective, {"balance": y @ alpha == 0, **box(alpha, instance.C)}, kernel_dual)
