"""Cut a weighted graph into a given number of parts."""

from collections.abc import Iterator

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import ArpackError, eigsh

from .._support import Array, Indices
from ._graph import Graph

DENSE_UP_TO = 200  # points
# Symmetric data have tied eigenvalues and equally good cuts. A fixed pattern of changes to the weights,
# far above rounding and far below chance, chooses between them alike in any unit.
DITHER = 0.01
LEAST_MASS = 0.3  # in mean degrees; with none, a few outliers would be the cheapest thing to cut off


class Network:
    """A graph with weighted edges, scaled so that the mean degree is 1, and a mass at each point."""

    def __init__(self, graph: Graph, weights: Array) -> None:
        weights = weights * (1 + DITHER * np.random.default_rng(0).random(len(weights)))
        self.graph, self.size = graph, len(graph.points)
        self.weights = weights * self.size / (2 * weights.sum())
        self.masses = graph.matrix(self.weights).sum(axis=1) + LEAST_MASS

    def partition(self, k: int, toll: float = 0.0) -> Indices:
        """The spectral or the merged parts, whichever leak less."""
        modes = self.modes(max(k, min(2 * k + 8, self.size // 3)))[1]
        *_, merged = self.mergers(spectral_parts(modes), k)
        return min(spectral_parts(modes[:, :k]), merged, key=lambda labels: self.leak(labels, toll))

    def leak(self, labels: Indices, toll: float = 0.0) -> float:
        """The mean over the parts of the weight that leaves one, plus `toll`, over its mass."""
        leaving = self.borders(labels).sum(axis=1)
        return float(np.mean((leaving + toll) / np.bincount(labels, self.masses)))

    def modes(self, count: int) -> tuple[Array, Array]:
        """The least eigenvalues of the normalised Laplacian, in rising order, and their eigenvectors."""
        scale = sparse.diags_array(self.masses**-0.5)
        laplacian = scale @ sparse.csgraph.laplacian(self.graph.matrix(self.weights)) @ scale
        if self.size > max(DENSE_UP_TO, 4 * count):
            start = np.random.default_rng(0).normal(size=self.size)
            try:
                values, vectors = eigsh(laplacian.tocsc(), count, sigma=-1e-6, v0=start)
                return np.sort(values), vectors[:, np.argsort(values)]
            except ArpackError:  # as when it does not converge; the dense method is only slower
                pass
        return linalg.eigh(laplacian.toarray(), subset_by_index=(0, count - 1))

    def mergers(self, labels: Indices, fewest: int) -> Iterator[Indices]:
        """These parts, and then one fewer at each step: join the two whose union stops most leak."""
        yield labels
        while labels.max() >= fewest:
            borders, mass = self.borders(labels), np.bincount(labels, self.masses)
            leaving = borders.sum(axis=1)
            apart = np.add.outer(leaving / mass, leaving / mass)
            joined = (np.add.outer(leaving, leaving) - 2 * borders) / np.add.outer(mass, mass)
            kept, lost = sorted(divmod(np.where(borders > 0, apart - joined, -1).argmax(), len(mass)))
            labels = np.where(labels == lost, kept, labels - (labels > lost))
            yield labels

    def borders(self, labels: Indices) -> Array:
        """The weight of the edges between each two parts."""
        k, first, second = labels.max() + 1, labels[self.graph.first], labels[self.graph.second]
        half = np.bincount(first * k + second, self.weights * (first != second), k * k).reshape(k, k)
        return np.add(half, half.T, dtype=float)


def directions(modes: Array) -> Array:
    return modes / np.linalg.norm(modes, axis=1, keepdims=True)


def totals(labels: Indices, rows: Array) -> Array:
    """The sum of the rows in each part."""
    return (labels == np.arange(labels.max() + 1)[:, None]) @ rows


def spectral_parts(modes: Array) -> Indices:
    """One part for each mode, by k-means on the points' directions. None is ever empty."""
    rows, k = directions(modes), modes.shape[1]
    # Pivoted QR picks one point from each cluster, so k-means needs no random starts.
    seeds = linalg.qr(modes.T, pivoting=True, mode="r")[1][:k]
    labels = (rows @ rows[seeds].T).argmax(axis=1)
    labels[seeds] = np.arange(k)
    for _ in range(30):
        means = totals(labels, rows) / np.bincount(labels)[:, None]
        moved = (rows @ means.T - (means**2).sum(axis=1) / 2).argmax(axis=1)
        if np.array_equal(moved, labels) or not np.bincount(moved, minlength=k).all():
            break
        labels = moved
    return labels
