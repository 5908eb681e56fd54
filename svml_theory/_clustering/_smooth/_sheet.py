"""A polynomial sheet through a few points: heights over their principal plane."""

from functools import cache
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from ..._support import Array, Indices

PRICE = 7.0  # of a coefficient, in squared standard deviations; chance seldom earns so much
HIGHEST_DEGREE, MOST_TERMS = 5, 21
STEEPEST = 0.3  # the least squared cosine between a point's tangents and the plane that is believed


class Sheet(NamedTuple):
    origin: Array
    along: Array  # of shape (d, dimension): the plane's axes, divided by the points' extent
    across: Array  # of shape (d, d − dimension), orthonormal
    coefficients: Array
    cost: float  # the squared heights in standard deviations, plus the price of the coefficients
    misfit: float  # those squares for each degree of freedom: near 1 if the sheet fits

    def onto(self, Z: Array) -> Array:
        return Z - self._heights(Z) @ self.across.T

    def distances(self, Z: Array) -> Array:
        """From each row to the sheet: its height, corrected to first order for the sheet's slope."""
        steps = 1e-6 * self.along / (self.along**2).sum(axis=0)
        heights = self._heights(Z)
        squares = (heights**2).sum(axis=1)
        slopes = [((self._heights(Z + step) - heights) * heights).sum(axis=1) for step in steps.T]
        steepness = np.square(slopes).sum(axis=0) / (steps[:, 0] ** 2).sum()
        return squares / np.sqrt(squares + steepness + np.finfo(float).tiny)

    def _heights(self, Z: Array) -> Array:
        offsets = Z - self.origin
        terms = _terms(offsets @ self.along, len(self.coefficients))
        return offsets @ self.across - terms @ self.coefficients


def fit_sheet(points: Array, tangents: Array, noise: Array) -> Sheet:
    """The sheet of least cost among all degrees.

    `tangents` has the shape (n, dimension, d), and `noise` is each point's standard deviation.
    """
    dimension, precisions = tangents.shape[1], noise**-2
    origin = precisions @ points / precisions.sum()
    offsets = points - origin
    axes = np.linalg.eigh((offsets.T * precisions) @ offsets)[1]
    along, across = axes[:, -dimension:], axes[:, :-dimension]
    cosines = np.maximum(1 - ((tangents @ across) ** 2).sum(axis=(1, 2)), STEEPEST)
    weights = np.sqrt(cosines * precisions)[:, None]  # on a slope, a height overstates the distance
    along = along / np.abs(offsets @ along).max()

    counts = _monomials(dimension)[1]
    counts = counts[: max(1, np.count_nonzero(2 * counts <= len(points)))]
    terms, heights = weights * _terms(offsets @ along, counts[-1]), weights * (offsets @ across)
    gram = terms.T @ terms
    gram.flat[:: len(gram) + 1] += 1e-12 * gram[0, 0]  # on a coarse grid, some terms are the same
    inverse = np.linalg.inv(np.linalg.cholesky(gram))  # its leading blocks serve the lower degrees
    shares = inverse @ (terms.T @ heights)
    squares = (heights**2).sum() - (shares**2).sum(axis=1).cumsum()[counts - 1]
    costs = squares + PRICE * counts * across.shape[1]
    best = costs.argmin()
    coefficients = inverse[: counts[best], : counts[best]].T @ shares[: counts[best]]
    misfit = squares[best] / (heights.size - coefficients.size)
    return Sheet(origin, along, across, coefficients, float(costs[best]), float(misfit))


def _terms(places: Array, count: int) -> Array:
    """The first so many monomials at each place."""
    powers = np.ones((HIGHEST_DEGREE + 1, *places.shape))
    for degree in range(HIGHEST_DEGREE):
        powers[degree + 1] = powers[degree] * places
    exponents = _monomials(places.shape[1])[0][:count]
    return powers[exponents, :, np.arange(places.shape[1])].prod(axis=1).T


@cache
def _monomials(dimension: int) -> tuple[Indices, Indices]:
    """Each monomial's exponents, in rising degree, and how many there are up to each degree from 1."""
    exponents, counts = [np.zeros(dimension, dtype=np.intp)], list[int]()
    for degree in range(1, HIGHEST_DEGREE + 1):
        factors = combinations_with_replacement(range(dimension), degree)
        exponents += [np.bincount(axes, minlength=dimension) for axes in factors]
        if len(exponents) <= MOST_TERMS:
            counts.append(len(exponents))
    return np.array(exponents[: counts[-1]]), np.array(counts)
