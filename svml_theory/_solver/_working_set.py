"""Which rows a round re-solves, and in what form their Gram matrix is held."""

from collections.abc import Callable

import numpy as np

from .._support import Array, Indices
from ._dual import Dual, count
from ._gram import Gram, KernelGram

# How many violating rows join the working set in one round.
MIN_BATCH = 48  # fewer would not make a round quicker
MAX_DENSE_BATCH = 512  # a dense system costs the cube of its size,
MAX_THIN_BATCH = 4096  # and a factored one only its size
ROWS_PER_VIOLATOR = 400  # with many rows, measuring them all costs far more than a larger batch does
CROWDED = 0.7  # if this share of the last working set stayed free, the free set is far from complete
THIN_FROM = 400  # rows; a smaller Gram matrix is quicker whole
WHOLE = 4096


class WorkingSet:
    """Chooses each round's rows: all the free ones, a batch of violators, and the closest of the rest."""

    def __init__(self, source: KernelGram, reserve: Callable[[int], None]) -> None:
        self.source, self.reserve = source, reserve
        self.gram: Gram = source
        self.rows: Indices = np.arange(0)
        self.beta = np.zeros(0)  # of those rows, when they were chosen
        self.low_rank = True  # until shown otherwise

    def renew(self, dual: Dual, excess: Array, keep: bool) -> Indices:
        """Choose by each row's `excess` of violation. With `keep`, no row leaves."""
        n, free = len(excess), count(dual.free)
        if len(self.rows) == n:
            return self.rows
        if len(self.rows):
            wanted = 2.0 * count(dual.beta[self.rows] != self.beta)
        else:  # s is at least 1/‖v‖², and no row can bring more than C
            wanted = 10 / (dual.prices.max() * dual.shift_squared)
        wanted = max(wanted, MIN_BATCH, n / ROWS_PER_VIOLATOR)
        least = 2 * free if free > CROWDED * len(self.rows) else free

        def choose(most: int) -> Indices:
            rows = _choose(dual, excess, max(int(min(wanted, most)), least))
            return np.union1d(rows, self.rows) if keep else rows

        if not len(self.rows) and THIN_FROM < n <= WHOLE and self.source.seems_low_rank():
            rows = np.arange(n)
        else:
            rows = choose(MAX_THIN_BATCH if self.low_rank else MAX_DENSE_BATCH)
        if not self._factor(rows):
            rows = rows if self.low_rank else choose(MAX_DENSE_BATCH)
            self._fill(rows)
        self.rows, self.beta = rows, dual.beta[rows]
        return rows

    def hold(self, rows: Indices, beta: Array) -> None:
        """Take these rows, which must be in order."""
        if not self._factor(rows):
            self._fill(rows)
        self.rows, self.beta = rows, beta[rows]

    def _factor(self, rows: Indices) -> bool:
        self.gram = self.source  # frees the last matrix
        if not self.low_rank or len(rows) <= THIN_FROM:
            return False
        thin = self.source.restricted(rows).thin()
        self.gram, self.low_rank = thin or self.source, thin is not None
        return self.low_rank

    def _fill(self, rows: Indices) -> None:
        self.reserve(len(rows))
        self.gram = self.source.restricted(rows).dense()


def _choose(dual: Dual, excess: Array, batch: int) -> Indices:
    chosen = dual.free
    if len(excess) <= 1.5 * (batch + chosen.sum()):  # the few left out would only cost another round
        return np.arange(len(excess))
    violators = np.flatnonzero(~chosen & (excess > 0))
    if len(violators) > batch:
        # The very worst lie side by side and say the same thing, so take some from all down the list.
        ranks = np.arange(batch) + (np.linspace(0, 1, batch) ** 3 * (len(violators) - batch)).astype(int)
        violators = violators[np.argsort(-excess[violators])[ranks]]
    chosen[violators] = True
    # The rows nearest to violating, on each side of the tube's edge. Those at C hold the edge in place.
    for kind, quota in ((dual.beta == 0, batch // 2), (dual.beta != 0, batch)):
        idle = np.flatnonzero(kind & ~chosen & (excess <= 0))
        chosen[idle if len(idle) <= quota else idle[np.argpartition(-excess[idle], quota)[:quota]]] = True
    return np.flatnonzero(chosen)
