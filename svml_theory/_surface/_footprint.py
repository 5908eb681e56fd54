"""Where there are data: a ball round each row, as large as the sampling there calls for."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from .._support import Array, Indices, spread

NEIGHBOURS = 12  # enough to tell the local density to about 30%
STRAY = 4.0  # a row this many times further from its neighbours than they are from theirs
LEAST_RADIUS = 0.05  # of the spread; scan lines and repeated measurements are denser than their gaps


@dataclass(frozen=True, eq=False)
class Footprint:
    rows: Array
    radii: Array

    @classmethod
    def of(cls, rows: Array) -> "Footprint":
        """Each ball holds about NEIGHBOURS of the rows, which must be distinct. Strays get none."""
        distances, neighbours = neighbourhoods(rows, NEIGHBOURS)
        own = distances[:, -1]
        # A high quantile, so that sparse rows beside dense ones count.
        usual = np.quantile(own[neighbours], 0.8, axis=1, method="lower")
        kept = own <= STRAY * usual
        return cls(rows[kept], np.maximum(usual[kept], LEAST_RADIUS * spread(rows[kept])))


def neighbourhoods(rows: Array, count: int) -> tuple[Array, Indices]:
    """The distances and numbers of each row itself and of its nearest others."""
    return KDTree(rows).query(rows, range(1, min(count + 1, len(rows)) + 1))
