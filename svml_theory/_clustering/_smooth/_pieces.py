"""From linked tiles to clusters: drop the scraps, and join or split the rest to the number asked for."""

import numpy as np

from ..._support import Indices
from .._graph import Graph
from .._network import Network
from ._atlas import Patch, closest
from ._links import ON_SHEET, Links

SCRAP = -1
FEW_TILES, SMALL_SHARE = 3, 0.1  # a piece that is under both is a scrap
NOT_END_TO_END = 5.0  # in radii


def whole_pieces(links: Links, patches: list[Patch]) -> Indices:
    """Each tile's piece, from 0. A scrap is small, or most of its points lie on larger pieces."""
    tiles, labels = links.tiles, np.full(len(links.pieces), SCRAP)
    sizes = np.bincount(links.pieces, [len(rows) for rows in tiles.members])
    for piece in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]:
        own = np.flatnonzero(links.pieces == piece)
        if larger := [patch for patch in patches if labels[patch.tile] != SCRAP]:
            if len(own) < FEW_TILES and sizes[piece] < SMALL_SHARE * sizes.sum():
                continue
            costs = closest(larger, tiles.points[np.concatenate([tiles.members[tile] for tile in own])])[1]
            if np.median(costs) < ON_SHEET**2:
                continue
        labels[own] = labels.max() + 1
    return labels


def joined(links: Links, labels: Indices, n_clusters: int) -> Indices:
    """Join small pieces before large ones, and those that lie end to end before those that cross."""
    ends = np.array([[links.faces(a, b) for b in range(len(labels))] for a in range(len(labels))])
    gaps = links.tiles.apart + NOT_END_TO_END * ~(ends & ends.T)
    while labels.max() >= n_clusters:
        sizes = np.bincount(labels + 1)[labels + 1]
        costs = gaps * np.sqrt(np.minimum.outer(sizes, sizes))
        costs[np.equal.outer(labels, labels) | (np.minimum.outer(labels, labels) == SCRAP)] = np.inf
        kept, lost = sorted(labels[[*divmod(costs.argmin(), len(labels))]])
        labels = np.where(labels == lost, kept, labels - (labels > lost))
    return labels


def split(links: Links, labels: Indices, n_clusters: int) -> Indices:
    """Cut the links that are in most doubt, into parts that are not small."""
    kept = (
        np.flatnonzero(labels != SCRAP) if (labels != SCRAP).sum() >= n_clusters else np.arange(len(labels))
    )
    weights = 1e-6 / (1 + links.tiles.apart**4)  # so that the graph is connected
    for (a, b), link in links.made.items():
        weights[a, b] = np.exp(-link.doubt)
    first, second = np.triu_indices(len(kept), 1)
    weights = weights[kept[first], kept[second]]
    labels = np.full(len(labels), SCRAP)
    labels[kept] = Network(Graph(links.tiles.centres[kept], first, second, weights, 1.0), weights).partition(
        n_clusters
    )
    return labels
