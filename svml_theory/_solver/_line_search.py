"""The exact line search that makes Newton's method converge from any start."""

import numpy as np

from .._support import Array


def step_length(slope: float, curvature: float, z: Array, dz: Array, low: Array, high: Array) -> float:
    """The zero in [0, 1] of slope + λ·curvature + clip(z + λ·dz, low, high)·dz.

    That function rises piecewise linearly, bending where an entry enters or leaves its interval.
    """
    before = np.minimum(np.maximum(z, low), high)
    start = slope + np.vdot(before, dz)
    if start >= 0:
        return 0.0
    moving = before != np.minimum(np.maximum(z + dz, low), high)
    z, dz = z[moving], dz[moving]
    at_low, at_high = (low[moving] - z) / dz, (high[moving] - z) / dz
    knots = np.concatenate([np.minimum(at_low, at_high), np.maximum(at_low, at_high), [0.0, 1.0]])
    bends = np.concatenate([dz * dz, -dz * dz, [curvature, 0.0]])
    order = knots.argsort()
    knots, rates = np.minimum(np.maximum(knots[order], 0), 1), bends[order].cumsum()
    values = start + (rates[:-1] * (knots[1:] - knots[:-1])).cumsum()
    if values[-1] < 0:
        return 1.0
    piece = (values >= 0).argmax()
    return float(knots[piece + 1] - values[piece] / rates[piece])
