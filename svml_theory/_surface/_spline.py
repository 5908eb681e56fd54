"""A stand-in for f that costs the same however many terms f has."""

import math
from typing import Protocol

import numpy as np
from scipy.ndimage import map_coordinates, spline_filter

from .._support import Array

ORDER = 5
STEPS = 32  # of the grid in one length of the surface: the spline errs by about 32⁻⁶ = 1e-9 of f's swing


class Smooth(Protocol):
    """A function with a gradient."""

    def __call__(self, Z: Array, /) -> Array: ...
    def gradient(self, Z: Array, /) -> Array: ...


class Spline:
    """f and ∇f, interpolated on a grid that reaches one `length` beyond some points. NaN outside it."""

    def __init__(self, f: Smooth, points: Array, length: float) -> None:
        self.corner, self.step = points.min(axis=0) - length, length / STEPS
        shape = tuple(map(int, self.shape(points, length)))
        nodes = self.corner + self.step * np.indices(shape).reshape(len(shape), -1).T
        self.f, *self.slopes = (
            spline_filter(values.reshape(shape), ORDER) for values in (f(nodes), *f.gradient(nodes).T)
        )

    @staticmethod
    def shape(points: Array, length: float) -> Array:
        """How many nodes the grid has along each axis."""
        return np.ceil((np.ptp(points, axis=0) / length + 2) * STEPS) + 1

    def __call__(self, Z: Array) -> Array:
        return self._interpolate(self.f, Z)

    def gradient(self, Z: Array) -> Array:
        return np.column_stack([self._interpolate(slope, Z) for slope in self.slopes])

    def _interpolate(self, coefficients: Array, Z: Array) -> Array:
        places = ((Z - self.corner) / self.step).T
        return map_coordinates(coefficients, places, order=ORDER, cval=math.nan, prefilter=False)
