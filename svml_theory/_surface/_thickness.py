"""Whether rows lie on any hypersurface, judged from the rows alone: a fit can wind through anything."""

import math

import numpy as np
from scipy.spatial import KDTree

from .._support import Array

MOST_NEIGHBOURS = 200
THIN = 0.68  # a sheet's thickness over its width, as a share of what a filled cloud's neighbourhoods show
WIDE = 0.3  # its width over its length; a curve in space has less


def thickness(tree: KDTree, probes: Array) -> float | None:
    """The rows' standard deviation across the sheet that they form; None if they form none.

    They form one if, at some scale, the principal components of a typical probe's neighbourhood show one
    thin direction and no more. With too few rows to tell, the thickness is taken as 0.
    """
    n, d = tree.data.shape
    least, most = 3 * d, min(MOST_NEIGHBOURS, n // 5)
    if d == 1 or most < least:
        return 0.0
    neighbours = tree.query(probes, most)[1]
    for k in least * 2 ** np.arange(int(math.log2(most / least)) + 1):
        offsets = tree.data[neighbours[:, :k]]
        offsets -= offsets.mean(axis=1, keepdims=True)
        variances = np.linalg.eigvalsh(offsets.transpose(0, 2, 1) @ offsets) / (k - d)
        thin, wide, long = np.sqrt(np.maximum(variances[:, [0, 1, -1]], 0)).T
        by_chance = 1 - 1.1 / math.sqrt(k)  # the median of thin / wide in a simulated uniform cloud
        if np.mean((thin < THIN * by_chance * wide) & (wide > WIDE * by_chance * long)) > 0.5:
            return float(np.median(thin))
    return None
