"""The default rule: weigh each edge by how well it follows the surface, and cut where that is weak."""

import numpy as np

from .._support import Array, Indices
from .._surface import Surface
from ._graph import Graph
from ._spectrum import partition

STOPS = np.linspace(0.1, 0.9, 9)  # where f is read on an edge
FLOOR = 0.01  # of an edge's weight; without it, each outlier would be a cluster


def openness(surface: Surface, tube: float, sigma: float, graph: Graph) -> Array:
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
    if len(graph.points) == 1:
        return np.zeros(1, dtype=np.intp)
    return partition(graph.matrix(graph.strength * (openness + FLOOR)), n_clusters)
