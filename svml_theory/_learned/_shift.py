"""From normals to an ordinary SVML problem."""

import math

import numpy as np
from numpy.typing import ArrayLike

from .._kernels import InverseMultiquadric
from .._problem import Instance, Shift
from .._support import Array, valid
from ._smoothing import Smoothing

STEP = 1 / 20  # of σ: shorter pairs would stand for the gradient better, but cancel more digits


def normal_shift(X: ArrayLike, normals: ArrayLike, delta: float) -> Shift:
    """The shift v = Σ (φ(x_i + δn_i) − φ(x_i − δn_i))/2δ, for which w·v is nearly Σ n_i·∇f(x_i).

    Parameters
    ----------
    X, normals : arrays of shape (n, d)
    delta : float
        δ, in the units of X.
    """
    X = valid.matrix("X", X)
    steps = valid.positive("delta", delta) * valid.matrix("normals", normals, X.shape[1])
    return Shift(np.vstack([X + steps, X - steps]), np.repeat([0.5 / delta, -0.5 / delta], len(X)))


def learned_instance(
    X: Array,
    normals: Array,
    fit: Smoothing,
    t: float | None = None,
    C: float | None = None,
) -> Instance:
    """The problem whose shift has length 1 and follows the normals, and which smooths as `fit` does."""
    kernel = InverseMultiquadric(fit.sigma)
    pairs = normal_shift(X, normals, STEP * fit.sigma)
    weights = pairs.weights * fit.sigma * np.tile(fit.weights, 2)
    length = math.sqrt(weights @ kernel.weighted_sum(pairs.points, pairs.points, weights))
    t = fit.t(length) if t is None else t
    C = fit.C(abs(t), length) if C is None else C
    sample_weight = None if (fit.weights == 1).all() else fit.weights
    return Instance(X, Shift(pairs.points, weights / length), t, C, kernel, sample_weight)
