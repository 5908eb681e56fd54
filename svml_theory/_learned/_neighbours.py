"""What the rows' neighbourhoods tell: the scale at which they look like a surface, and which rows stray."""

import numpy as np
from scipy.spatial import KDTree

from .._support import Array, Mask, sample

FEWEST, MOST = 10, 320  # neighbours
PROBES = 400  # rows whose neighbourhoods are measured
FLAT_ENOUGH = 0.65  # on a curve, a neighbourhood five times as long as the noise each way
CHANCE = 0.45  # a flatness that ten scattered points seldom pass
NEARLY_BEST = 0.65
# Multiples of the neighbours' own radius, or for SPARSE of the usual one.
LONELY, ALOFT, REMOTE, SPARSE = 1.25, 0.65, 3.5, 3.0


def surface_scale(X: Array) -> tuple[int, float]:
    """The count and radius of the smallest neighbourhood in which the noise does not hide the surface."""
    n, d = X.shape
    fewest = min(max(FEWEST, 2 * d), max(n // 5, d + 1), n - 1)
    counts = [k for step in range(11) if (k := round(fewest * 2 ** (step / 2))) <= min(MOST, n / 5)]
    counts = counts or [fewest]
    radii, flatness = _profile(X, counts)
    evidence = flatness - _profile(np.random.default_rng(0).random((n, d)), counts)[1]
    enough = (flatness >= FLAT_ENOUGH) | (evidence >= min(NEARLY_BEST * evidence.max(), evidence.max()))
    first = np.argmax(enough)
    return counts[first], float(radii[first])


def strays(X: Array, neighbours: int) -> Mask:
    """Rows that stand off their neighbours' plane, or lie thinly and on no surface."""
    stray = np.zeros(len(X), dtype=bool)
    for _ in range(2):  # strays that vouched for one another are seen once some have gone
        rows = np.flatnonzero(~stray)
        if len(rows) <= 2 * neighbours:
            break
        distances, nearest = KDTree(X[rows]).query(X[rows], range(2, neighbours + 2))
        radii, patches = distances[:, -1], X[rows[nearest]]
        around, centres = np.median(radii[nearest], axis=1), patches.mean(axis=1)
        across = np.linalg.svd(patches - centres[:, None], full_matrices=False)[2][:, -1]
        heights = np.abs(np.einsum("ia,ia->i", X[rows] - centres, across))
        flatness = _flatness(patches[:, : max(FEWEST, 2 * X.shape[1])])
        shapeless = np.median(flatness[nearest[:, :FEWEST]], axis=1) < CHANCE
        stray[rows] = (
            (radii > LONELY * around) & (heights > ALOFT * around)
            | (radii > REMOTE * around)
            | (radii > SPARSE * np.median(radii)) & shapeless
        )
    return stray


def shares(X: Array, weights: Array, neighbours: int) -> Array:
    """How much of the surface each row stands for, with a mean of 1."""
    distances, nearest = KDTree(X).query(X, min(2 * neighbours + 1, len(X)))
    widths = np.minimum(distances[:, -1] / np.median(distances[:, -1]), SPARSE)
    # Past three dimensions the true power would let a few rows outweigh all the rest.
    share = widths ** min(X.shape[1] - 1, 2) * weights / weights[nearest].mean(axis=1)
    return share / share.mean()


def _profile(X: Array, counts: list[int]) -> tuple[Array, Array]:
    """The median radius and flatness of the neighbourhoods, for each count of neighbours."""
    distances, nearest = KDTree(X).query(sample(X, PROBES), counts[-1] + 1)
    flatness = [np.median(_flatness(X[nearest[:, : count + 1]])) for count in counts]
    return np.median(distances[:, counts], axis=0), np.array(flatness)


def _flatness(patches: Array) -> Array:
    """The second thinnest extent less the thinnest, over the widest: 1 for a disc, 0 for a ball or a rod."""
    extents = np.linalg.svd(patches - patches.mean(axis=1, keepdims=True), compute_uv=False)
    return (extents[:, -2] - extents[:, -1]) / extents[:, 0]
