"""Whether rows lie on any hypersurface, judged from the rows alone: a fit can wind through anything."""

import math

import numpy as np
from scipy.spatial import KDTree

from .._support import Array

MOST_COLUMNS = 100  # past this, the principal components of each neighbourhood cost more than a fit
# Each as a share of what chance gives in a filled cloud.
THIN = 0.68  # the most thickness over width
WIDE = 0.45  # the least width over length; a curve in space has less


def scales(n: int, d: int) -> list[int]:
    """The sizes of neighbourhood that can show a sheet: enough to span d columns, and still local."""
    if not 2 <= d <= MOST_COLUMNS:
        return []
    most = max(n // 5, min(n, 3 * d) if d > 3 else 0)  # in many dimensions, no neighbourhood is local
    return [k for k in (3 * d * 2**doublings for doublings in range(10)) if k <= most]


def thickness(tree: KDTree, probes: Array) -> float | None:
    """The rows' standard deviation across the sheet that they form; None if they show none.

    They show one if, at some scale, most probes' neighbourhoods have exactly one thin direction.
    """
    n, d = tree.data.shape
    for k in scales(n, d):
        offsets = tree.data[tree.query(probes, k)[1]]
        offsets -= offsets.mean(axis=1, keepdims=True)
        variances = np.linalg.eigvalsh(offsets.transpose(0, 2, 1) @ offsets) / (k - d)
        thin, wide, long = np.sqrt(np.maximum(variances[:, [0, 1, -1]], 0)).T
        chance_thin = 1 - 1.1 / math.sqrt(k)  # fitted to the medians of simulated clouds
        ratio = math.sqrt((d - 1) / k)
        chance_wide = (1 - ratio) / (1 + ratio)  # Marchenko–Pastur
        if np.mean((thin < THIN * chance_thin * wide) & (wide > WIDE * chance_wide * long)) > 0.5:
            return float(np.median(thin))
    return None
