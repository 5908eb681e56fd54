"""What a `Surface` and a `Manifold` can both do."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from .._kernels import Kernel
from .._support import Array, spread, valid
from ._projection import Frames, Projection, Projector

SEEDS = 300  # points whose projections map out the set


class ZeroSet(ABC):
    """The points at which some sums of kernel terms vanish, near the rows X that they were fitted to."""

    kernel: Kernel
    X: Array
    dimension: int

    @abstractmethod
    def _frames(self, Z: Array) -> Frames: ...

    @property
    @abstractmethod
    def _projector(self) -> Projector: ...

    def project(self, Z: ArrayLike) -> Projection:
        """The nearest point of the set to each row, and the distance to it in input space.

        The search is local, so a nearer branch may be missed. Rows for which it does not converge
        are flagged in the result.
        """
        return self._projector(valid.matrix("Z", Z, self.X.shape[1]))

    @cached_property
    def _length(self) -> float:
        """The distance over which the set may bend."""
        return min(spread(self.X), self.kernel.width or np.inf)

    def _queries(self, Z: ArrayLike) -> Array:
        columns = self.X.shape[1]
        return np.empty((0, columns)) if np.shape(Z) == (0, columns) else valid.matrix("Z", Z, columns)
