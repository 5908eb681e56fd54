"""The default rule: weigh each edge by how well it follows the surface, and cut where that is weak."""

import numpy as np
from scipy.spatial import KDTree

from .._support import Array, Indices
from .._surface import Surface
from ._count import count_clusters
from ._graph import Graph
from ._network import Network, spectral_parts

WIDTH = 0.25  # the default σ, in units of the graph's reach
STOPS = (0.25, 0.5, 0.75)  # where f is read on an edge
# Floors under an edge's openness. A high one places the border between overlapping clusters well, and a low
# one finds the gaps between thin ones. With none, each outlier would be a cluster.
HIGH_FLOOR, COUNTING_FLOOR, LOW_FLOOR = 0.1, 0.01, 0.0005
TOLL = 0.1  # in mean degrees, added to what leaves a part, so that a clump of outliers is no bargain
CLEARLY_LESS = 0.7  # of the soft cut's leak
SIGHT = 8  # in σ; beyond it the RBF kernel is under 2e-14


def openness(surface: Surface, sigma: float, graph: Graph) -> Array:
    """From 0 to 1 for each edge: how close to the surface it stays, between its ends and beyond them.

    Far from the data f falls to b. The height is 0 there, and 1 in the tube.
    """
    depth = abs(surface.intercept) - surface.tube
    if depth <= 0 or not len(graph.first):  # the tube holds the whole space
        return np.ones(len(graph.first))
    starts, ends = graph.points[graph.first], graph.points[graph.second]
    steps = ends - starts
    overshoot = 2 * sigma * steps / np.linalg.norm(steps, axis=1, keepdims=True)
    places = np.stack([starts - overshoot, ends + overshoot, *(starts + stop * steps for stop in STOPS)])
    heights = np.empty(places.shape[:2])
    for edges in np.array_split(KDTree(starts).indices, 1 + len(starts) // 64):  # neighbours, side by side
        rise = _near_terms(surface, sigma, np.concatenate(places[:, edges])).reshape(len(places), -1)
        heights[:, edges] = np.clip(-np.sign(surface.intercept) * rise / depth, 0, 1)
    beyond, between = heights[:2], heights[2:]  # the first is low if the edge crosses a curve
    return (between.min(axis=0) * beyond.mean(axis=0)) ** 2


def _near_terms(surface: Surface, sigma: float, Z: Array) -> Array:
    """f − b at points that lie together, from the few centres in sight of them."""
    outside = np.clip(surface.centres, Z.min(axis=0), Z.max(axis=0)) - surface.centres
    near = np.linalg.norm(outside, axis=1) < SIGHT * sigma
    return surface.kernel.weighted_sum(Z, surface.centres[near], surface.weights[near])


def cut(graph: Graph, openness: Array, n_clusters: int | None) -> Indices:
    def network(floor: float) -> Network:
        return Network(graph, graph.strength * (openness + floor))

    if len(graph.points) == 1 or (k := n_clusters or count_clusters(network(COUNTING_FLOOR))) == 1:
        return np.zeros(len(graph.points), dtype=np.intp)
    gaps = network(LOW_FLOOR)
    soft, sharp = spectral_parts(network(HIGH_FLOOR).modes(k)[1]), gaps.partition(k, TOLL)
    return sharp if gaps.leak(sharp, TOLL) < CLEARLY_LESS * gaps.leak(soft, TOLL) else soft
