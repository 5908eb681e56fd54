"""The likelihood of a row that was held out, and what it says of the background.

The density is that of the feet along the manifold, times that of the row's height above it. So a tangle
gains nothing by passing near every row: spread over three strands, the feet are a third as dense.
"""

import math

import numpy as np
from scipy.spatial import KDTree
from scipy.special import digamma, expit, gammaln

from .._support import Array, Indices, Mask

NEAREST = 5  # feet that give the density. With more, strands that lie side by side would count each other's.
WINDOW = 24  # rows that give the noise, to about 15%
FREEDOM = 5  # of Student's t, whose tails allow for that error, and for corners
LEAST_NOISE = 1e-4  # of a neighbourhood's extent: exact rows must not leave a choice to rounding
ROUNDS = 30  # of expectation-maximisation


def held_out(Y: Array, feet: Array, sites: Mask, k: int) -> tuple[Array, Array]:
    """The noise and the log density at each row, from the other `sites` whose feet are nearest to its own."""
    total, across = int(sites.sum()), Y.shape[1] - k
    count = min(WINDOW if across else NEAREST, total - 1)
    distances, nearest = KDTree(feet[sites]).query(feet, count + 1)
    distances, nearest = (np.where(sites[:, None], A[:, 1:], A[:, :-1]) for A in (distances, nearest))
    scores = log_along(distances[:, :NEAREST][:, -1], min(NEAREST, count), total, k)
    if not across:
        return np.zeros(len(Y)), scores
    heights = np.linalg.norm(Y - feet, axis=1)
    around = heights[sites][nearest]
    around = np.minimum(around, FREEDOM * np.median(around, axis=1, keepdims=True))  # strays among them
    # Gaussian noise in c directions has a mean length of about √(c − 0.4) deviations.
    noise = np.maximum(around.mean(axis=1) / math.sqrt(across - 0.4), LEAST_NOISE * distances[:, -1] + 1e-100)
    return noise, scores + log_across(heights, noise, across)


def log_along(reach: Array, count: int, total: int, k: int) -> Array:
    """Kozachenko and Leonenko's estimate, where `count` of `total` points lie within `reach`."""
    ball = k / 2 * math.log(math.pi) - gammaln(k / 2 + 1)
    return digamma(count) - digamma(total) - ball - k * np.log(np.maximum(reach, np.finfo(float).tiny))


def log_across(heights: Array, noise: Array, directions: int) -> Array:
    """Student's t in so many directions."""
    if not directions:
        return np.zeros(len(heights))
    power = (FREEDOM + directions) / 2
    constant = gammaln(power) - gammaln(FREEDOM / 2) - directions / 2 * math.log(FREEDOM * math.pi)
    return constant - directions * np.log(noise) - power * np.log1p((heights / noise) ** 2 / FREEDOM)


def significant(gains: Array) -> Mask:
    """Whether the mean along the last axis is two standard errors above zero."""
    return np.asarray(gains.mean(axis=-1) > 2 * gains.std(axis=-1) / math.sqrt(gains.shape[-1]))


def log_gaussian(Y: Array) -> Array:
    """The log density of each row under one Gaussian blob, less Akaike's charge for having seen it."""
    n, d = Y.shape
    whitened, lengths, _ = np.linalg.svd(Y - Y.mean(axis=0), full_matrices=False)
    widths = np.maximum(lengths, LEAST_NOISE * lengths[0]) * math.sqrt(2 * math.pi / n)
    return -n / 2 * (whitened**2).sum(axis=1) - np.log(widths).sum() - d * (d + 3) / 2 / n


def log_uniform(Y: Array) -> float:
    """The background's density: even over the box round the rows, which a few remote ones do not stretch."""
    low, high = np.quantile(Y, [0.01, 0.99], axis=0, method="nearest")
    inside = np.abs(Y - (low + high) / 2) <= 2 * (high - low)
    sides = np.max(Y, 0, where=inside, initial=-np.inf) - np.min(Y, 0, where=inside, initial=np.inf)
    return -float(np.log(sides[sides > 0]).sum())


def background_chances(scores: Array, sites: Mask, nearest: Indices, uniform: float) -> Array:
    """Each row's chance of being background. `nearest` are the sites round each row.

    The sites include background, which would explain itself. So a row's density is scaled by the chance
    that the sites round it belong to the manifold.
    """
    odds = scores + math.log(sites.mean()) - uniform
    belongs, share = np.ones(len(scores)), 0.5
    for _ in range(ROUNDS):
        belongs = expit(odds + np.log(belongs[nearest].mean(axis=1) + 1e-300) - math.log(share))
        share = max(1 - belongs.mean(), 1 / len(scores))
    return 1 - belongs
