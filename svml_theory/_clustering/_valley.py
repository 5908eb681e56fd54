"""Whether the points thin out between two parts by more than chance would allow."""

import numpy as np

from .._support import Array, Indices
from ._network import Network
from ._points import TIE

STATIONS = np.linspace(0, 1, 9)[:, None]  # where the density is read, from one side's mean to the other's
WINDOW = 0.2  # of the distance between the means
FEWEST = 16  # points from each side


def deepest_valley(network: Network, labels: Indices) -> float:
    """In standard errors, over each part's heaviest border and over ever more points round it."""
    graph, depths = network.graph, []
    sides = np.sort([labels[graph.first], labels[graph.second]], axis=0).T
    for pair in {tuple(sorted(pair)) for pair in enumerate(network.borders(labels).argmax(axis=1))}:
        edges = (sides == pair).all(axis=1)
        midpoints = (graph.points[graph.first[edges]] + graph.points[graph.second[edges]]) / 2
        middle = np.average(midpoints, axis=0, weights=network.weights[edges])
        origin = midpoints[np.linalg.norm(midpoints - middle, axis=1).argmin()]
        A, B = (graph.points[labels == part] - origin for part in pair)
        most = min(max(len(A), len(B)), 3 * min(len(A), len(B)))
        counts = [FEWEST * 2**step for step in range(1 + max(0, int(np.ceil(np.log2(most / FEWEST)))))]
        depths += [_depth(_innermost(A, count), _innermost(B, count)) for count in counts]
    return max(depths)


def _innermost(offsets: Array, count: int) -> Array:
    distances = np.linalg.norm(offsets, axis=1)
    return offsets[distances <= np.sort(distances)[:count][-1] * (1 + TIE)]


def _depth(A: Array, B: Array) -> float:
    """Along the line between the means: how far the least density lies below the lower of two peaks."""
    a, b = A.mean(axis=0), B.mean(axis=0)
    if not (length := (b - a) @ (b - a)):
        return 0.0
    # Each point's own pull on its side's mean is taken out. In many dimensions it alone would dig a valley.
    from_a, from_b = (A - a) @ (b - a) + _pull(A - a), (B - a) @ (b - a) - _pull(B - b)
    windows = np.exp(-0.5 * ((np.r_[from_a, from_b] / length - STATIONS) / WINDOW) ** 2)
    density = windows.sum(axis=1)
    low = 2 + density[2:-2].argmin()
    excess = windows[[density[:low].argmax(), low + 1 + density[low + 1 :].argmax()]] - windows[low]
    return float(np.min(excess.sum(axis=1) / np.sqrt((excess**2).sum(axis=1) + 1e-9)))


def _pull(offsets: Array) -> Array:
    return (offsets**2).sum(axis=1) / len(offsets)
