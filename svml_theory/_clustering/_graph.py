"""The neighbour graph that clusters are cut from. It is connected, so only the surface can split it."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from .._support import Array, Indices

BRIDGE = 1e-3  # the strength of a spanning-tree edge whose ends are not neighbours


class Graph(NamedTuple):
    points: Array
    first: Indices  # the two ends of each edge
    second: Indices
    strength: Array  # for how many of its two ends the other is a nearest neighbour
    reach: float  # the median distance to the last neighbour

    def matrix(self, weights: Array) -> sparse.csr_array:
        half = sparse.coo_array((weights, (self.first, self.second)), shape=(len(self.points),) * 2)
        return (half + half.T).tocsr()


def neighbour_graph(points: Array, n_neighbors: int) -> Graph:
    """Each of the distinct points joined to its nearest neighbours, plus a minimum spanning tree."""
    n = len(points)
    k = min(n_neighbors, max(n // 4, 2), n - 1)  # among few points, ten neighbours would span the gaps
    if k == 0:
        return Graph(points, np.arange(0), np.arange(0), np.zeros(0), 1.0)
    distances, neighbours = KDTree(points).query(points, k + 1)
    rows = np.concatenate([np.repeat(np.arange(n), k), np.arange(1, n)])
    columns = np.concatenate([neighbours[:, 1:].ravel(), _spanning_tree(points)[1:]])
    strengths = np.concatenate([np.ones(n * k), np.full(n - 1, BRIDGE)])
    edges = sparse.coo_array((strengths, (np.minimum(rows, columns), np.maximum(rows, columns))))
    edges.sum_duplicates()
    return Graph(points, edges.row, edges.col, edges.data, float(np.median(distances[:, -1])))


def _spanning_tree(points: Array) -> Indices:
    """Each point's parent, by Prim's algorithm, which needs no n × n matrix. The root is point 0."""
    parents, gaps = np.zeros(len(points), dtype=np.intp), np.full(len(points), np.inf)
    outside, newest = np.arange(1, len(points)), 0
    while len(outside):
        offsets = points[outside] - points[newest]
        squared = np.einsum("ij,ij->i", offsets, offsets)
        closer = squared < gaps[outside]
        parents[outside[closer]], gaps[outside[closer]] = newest, squared[closer]
        position = gaps[outside].argmin()
        newest, outside = outside[position], np.delete(outside, position)
    return parents
