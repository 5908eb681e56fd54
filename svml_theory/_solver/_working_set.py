"""Which rows a round re-solves, and in what form their Gram matrix is held."""

from collections.abc import Callable

import numpy as np

from .._problem import Instance
from .._support import Array, Indices, Mask
from ._gram import DenseGram, ThinGram, thin_gram

# How many violating rows join the working set in one round.
MIN_BATCH, MAX_DENSE_BATCH, MAX_THIN_BATCH = 48, 512, 4096
THIN_FROM = 400  # rows; a smaller Gram matrix is quicker whole


class WorkingSet:
    """Chooses each round's rows: all the free ones, a batch of violators, and the closest of the rest."""

    def __init__(self, instance: Instance, reserve: Callable[[int], None], batch: float) -> None:
        self.instance, self.reserve, self.batch = instance, reserve, batch
        self.rows: Indices = np.arange(0)
        self.alpha = np.zeros((2, 0))  # of those rows, when they were chosen
        self.low_rank = True  # until shown otherwise

    def renew(self, alpha: Array, excess: Array) -> tuple[Indices, DenseGram | ThinGram]:
        X, kernel = self.instance.X, self.instance.kernel
        free = ((alpha != 0) & (alpha != self.instance.prices)).any(axis=0)
        count = int(free.sum())
        if len(self.rows):
            self.batch = 2 * int((alpha[:, self.rows] != self.alpha).any(axis=0).sum())

        def choose(most: int) -> Indices:
            # With many rows, measuring them all costs far more than a larger batch does.
            batch = int(min(max(self.batch, MIN_BATCH, len(X) / 400), most))
            return self._choose(free, excess, max(batch, count))

        gram: DenseGram | ThinGram | None = None
        rows = choose(MAX_THIN_BATCH if self.low_rank else MAX_DENSE_BATCH)
        if self.low_rank and len(rows) > THIN_FROM:
            gram = thin_gram(kernel, X[rows])
            if gram is None:
                self.low_rank, rows = False, choose(MAX_DENSE_BATCH)
        if gram is None:
            self.reserve(len(rows))
            gram = DenseGram(np.asarray(kernel(X[rows], X[rows]), dtype=float))
        self.rows, self.alpha = rows, alpha[:, rows]
        return rows, gram

    def _choose(self, free: Mask, excess: Array, batch: int) -> Indices:
        if len(excess) <= 2 * batch:
            return np.arange(len(excess))
        violators = np.flatnonzero(~free & (excess > 0))
        if len(violators) > batch:
            # The very worst lie side by side and say the same thing, so take some from all down the list.
            ranks = np.arange(batch) + (np.linspace(0, 1, batch) ** 3 * (len(violators) - batch)).astype(int)
            violators = violators[np.argsort(-excess[violators])[ranks]]
        idle = self.rows[~free[self.rows]]
        chosen = free.copy()
        chosen[violators] = chosen[idle[np.argsort(-excess[idle])[: batch // 2]]] = True
        return np.flatnonzero(chosen)
