"""What the rows' neighbourhoods tell: the scale at which they look like a surface, and which rows stray."""

import numpy as np
from scipy.spatial import KDTree

from .._support import Array, Mask, sample

FEWEST, MOST = 10, 320  # neighbours
PROBES = 400  # rows whose neighbourhoods are measured
# Corners and thin parts are never flat, and too narrow a kernel does more harm than too wide a one.
QUANTILE = 0.8
CLEARLY = 0.28  # flatter than scattered points; a curve is so once it is four times as long as its noise
NEARLY_BEST = 0.8
SHAPELESS = 0.45  # a flatness that ten scattered points seldom pass
ALOFT, REMOTE = 0.6, 3.5  # in radii of the neighbours' own neighbourhoods
SPARSE = 6.0  # times less dense than usual, along a curve or over a surface


def surface_scale(X: Array) -> tuple[int, float]:
    """The count and radius of the smallest neighbourhood in which the noise does not hide the surface."""
    n, d = X.shape
    fewest = min(max(FEWEST, 2 * d), max(n // 5, d + 1), n - 1)
    counts = [k for step in range(11) if (k := round(fewest * 2 ** (step / 2))) <= min(MOST, n / 5)]
    counts = counts or [fewest]
    radii, flatness = _profile(X, counts)
    by_chance = _profile(np.random.default_rng(0).random((n, d)), counts)[1]
    evidence = np.maximum(flatness - by_chance, 0)
    first = np.argmax((flatness >= by_chance[0] + CLEARLY) | (evidence >= NEARLY_BEST * evidence.max()))
    return counts[first], float(radii[first])


def strays(X: Array, neighbours: int, radius: float) -> Mask:
    """Rows that stand alone and off their neighbours' plane, or lie very thinly and on no surface."""
    stray = np.zeros(len(X), dtype=bool)
    for _ in range(2):  # strays that vouched for one another are seen once some have gone
        rows = np.flatnonzero(~stray)
        if len(rows) <= max(2 * neighbours, 2 * FEWEST):
            break
        distances, nearest = KDTree(X[rows]).query(X[rows], range(2, neighbours + 2))
        radii, patches = distances[:, -1], X[rows[nearest]]
        around, centres = np.maximum(np.median(radii[nearest], axis=1), radius), patches.mean(axis=1)
        across = np.linalg.svd(patches - centres[:, None], full_matrices=False)[2][:, -1]
        heights = np.abs(np.einsum("ia,ia->i", X[rows] - centres, across))
        aloft = np.minimum(heights, distances[:, 2]) > ALOFT * around
        shapeless = np.median(_flatness(patches)[nearest[:, :FEWEST]], axis=1) < SHAPELESS
        sparse = radii > SPARSE ** (1 / min(X.shape[1] - 1, 2)) * radius
        stray[rows] = aloft | (radii > REMOTE * around) | (shapeless & sparse)
    return stray


def _profile(X: Array, counts: list[int]) -> tuple[Array, Array]:
    """The radius and the flatness of the neighbourhoods, for each count of neighbours."""
    distances, nearest = KDTree(X).query(sample(X, PROBES), counts[-1] + 1)
    flatness = [_flatness(X[nearest[:, : count + 1]]) for count in counts]
    return np.quantile(distances[:, counts], QUANTILE, axis=0), np.quantile(flatness, QUANTILE, axis=1)


def _flatness(patches: Array) -> Array:
    """The second thinnest extent less the thinnest, over the widest: 1 for a disc, 0 for a ball or a rod."""
    extents = np.linalg.svd(patches - patches.mean(axis=1, keepdims=True), compute_uv=False)
    return (extents[:, -2] - extents[:, -1]) / extents[:, 0]
