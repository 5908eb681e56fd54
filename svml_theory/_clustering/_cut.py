"""The default rule: weigh each edge by how well it follows the surface, and cut the graph where it is weak.

The constants were chosen on generated data, and on scikit-learn's wine and digits.
"""

import math

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import eigsh
from sklearn.cluster import KMeans

from .._expansion import Expansion
from .._validation import Array, Indices
from ._graph import Graph

STOPS = np.linspace(0.1, 0.9, 9)  # where f is read on an edge
FLOOR = 0.01  # of an edge's weight; without it, each outlier would be a cluster
MOST_CLUSTERS = 60  # when the number is not given
GAP_MARGIN, LEAST_GAP = 1.25, 1.6  # see `_evident_count`
DENSE_UP_TO = 300  # points


def openness(surface: Expansion, tube: float, sigma: float, graph: Graph) -> Array:
    """From 0 to 1 for each edge: how close to the surface it stays, between its ends and beyond them.

    Far from the data f falls to b. The height is 0 there, and 1 in the tube.
    """

    def height(Z: Array) -> Array:
        depth = abs(surface.intercept) - tube
        if depth <= 0:  # the tube holds the whole space
            return np.ones(len(Z))
        return np.clip((1 - surface(Z) / surface.intercept) * abs(surface.intercept) / depth, 0, 1)

    starts, ends = graph.points[graph.first], graph.points[graph.second]
    steps = ends - starts
    lowest = np.min([height(starts + stop * steps) for stop in STOPS], axis=0)
    overshoot = 2 * sigma * steps / np.linalg.norm(steps, axis=1, keepdims=True)
    beyond = (height(starts - overshoot) + height(ends + overshoot)) / 2  # low if the edge crosses a curve
    return (lowest * beyond) ** 2


def cut(graph: Graph, openness: Array, n_clusters: int | None) -> Indices:
    """A spectral cut into `n_clusters` parts, or into as many as the spectrum shows."""
    n = len(graph.points)
    if n == 1:
        return np.zeros(1, dtype=np.intp)
    weights = graph.matrix(graph.strength * (openness + FLOOR))
    values, vectors = _slowest_modes(weights, n_clusters or min(MOST_CLUSTERS, n // 3) + 1)
    vectors = vectors[:, : n_clusters or _evident_count(values)]
    directions = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    # Pivoted QR picks one point from each cluster, so k-means needs no random starts.
    seeds = linalg.qr(vectors.T, pivoting=True, mode="r")[1][: vectors.shape[1]]
    return KMeans(len(seeds), init=directions[seeds], n_init=1).fit_predict(directions).astype(np.intp)


def _slowest_modes(weights: sparse.csr_array, count: int) -> tuple[Array, Array]:
    degrees = weights.sum(axis=1)
    scale = sparse.diags_array((degrees + degrees.mean()) ** -0.5)  # the mean gives outliers some mass
    laplacian = scale @ (sparse.diags_array(degrees) - weights) @ scale
    if len(degrees) <= max(DENSE_UP_TO, 4 * count):
        return linalg.eigh(laplacian.toarray(), subset_by_index=(0, count - 1))
    start = np.random.default_rng(0).normal(size=len(degrees))
    values, vectors = eigsh(laplacian.tocsc(), count, sigma=-1e-6, v0=start)
    return np.sort(values), vectors[:, np.argsort(values)]


def _evident_count(values: Array) -> int:
    """The last gap in the spectrum that is too wide for the clusters already found to explain.

    A closed curve has the widest gaps of any one cluster: its eigenvalues go 0, 1, 1, 4, 4, 9, 9, …
    """
    values, count = values + 1e-6, 1  # gaps below this lie between clusters that are all but disconnected
    for k in range(2, len(values)):
        harmonic = max(2, math.ceil((k / count + 1) / 2))
        if values[k] / values[k - 1] > max(GAP_MARGIN * (harmonic / (harmonic - 1)) ** 2, LEAST_GAP):
            count = k
    return count
