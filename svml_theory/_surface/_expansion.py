"""A function f(z) = Σ weights_j K(z, centres_j) + intercept: the form of every surface here."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._kernels import BUILT_IN, Kernel, blocks, kernel_sum
from .._support import Array


@dataclass(frozen=True, eq=False)
class Expansion:
    kernel: Kernel
    centres: Array
    weights: Array
    intercept: float

    def __call__(self, Z: Array) -> Array:
        return kernel_sum(self.kernel, Z, self.centres, self.weights) + self.intercept

    @cached_property
    def norm(self) -> float:
        """‖w‖, where f(z) = w·φ(z) + intercept."""
        squared = self.weights @ kernel_sum(self.kernel, self.centres, self.centres, self.weights)
        return math.sqrt(max(float(squared), 0.0))

    def gradient(self, Z: Array) -> Array:
        """∇f at each row, by central differences if the kernel is the user's own."""
        if isinstance(self.kernel, BUILT_IN):
            pieces = blocks(len(Z), len(self.centres))
            return np.vstack([self.kernel._gradient(Z[rows], self.centres, self.weights) for rows in pieces])
        # The cube root of the machine precision balances truncation against rounding.
        h = 6e-6 * (float(np.ptp(self.centres, axis=0).max()) or float(np.abs(self.centres).max()) or 1.0)
        return np.column_stack(
            [(self(Z + step) - self(Z - step)) / (2 * h) for step in h * np.eye(Z.shape[1])]
        )
