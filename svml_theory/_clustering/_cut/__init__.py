"""The default rule: weigh the edges of a neighbour graph by the surface, and cut it where it is weak."""

from ._borders import rejoined
from ._count import RunnerUp, Weigh, cut, exactly, found_clusters
from ._spectral import Network, united
from ._weights import WIDTH, openness

__all__ = [
    "WIDTH",
    "Network",
    "RunnerUp",
    "Weigh",
    "cut",
    "exactly",
    "found_clusters",
    "openness",
    "rejoined",
    "united",
]
