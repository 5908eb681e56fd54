"""One wrong link joins two clusters. So several tilings are linked, and the most typical is kept."""

from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np
from sklearn.metrics import rand_score

from ..._support import Array
from ._atlas import Atlas, patches_of
from ._cloud import Cloud
from ._links import Links
from ._pieces import SCRAP, joined, split, whole_pieces
from ._tiles import Tiler, Tiles

SIZES = (1.0, 0.7, 0.85, 1.2, 0.6, 1.0, 0.7, 0.85, 1.4)  # of the tiles, in the cloud's neighbours
FORCED = 0.2  # the vote of a tiling whose pieces had to be joined or split


def elected_atlas(
    cloud: Cloud, tangents: list[Array], n_clusters: int | None, tick: Callable[[], object]
) -> Atlas:
    """`tangents` holds several estimates, which share the tilings between them."""
    atlases, votes = [], []
    for tiles in _tilings(cloud, tangents):
        links = Links(tiles)
        tick()
        if n_clusters and len(links.pieces) < n_clusters:
            continue
        patches = patches_of(links)
        labels = whole_pieces(links, patches)
        found = labels.max() + 1
        if n_clusters and found != n_clusters:
            labels = (joined if found > n_clusters else split)(links, labels, n_clusters)
        atlases.append(
            Atlas(cloud.frame, [patch for patch in patches if labels[patch.tile] != SCRAP], labels)
        )
        votes.append(1.0 if n_clusters in (None, found) else FORCED)
    if not atlases:
        raise ValueError(
            f"n_clusters is {n_clusters}, but rule='smooth' needs about {cloud.neighbours} of these rows for "
            f"each cluster, and is fitted to {len(cloud.points)}"
        )
    partitions = [atlas.labels_in_frame(cloud.points) for atlas in atlases]
    agreement = np.eye(len(atlases))
    for i, j in combinations(range(len(atlases)), 2):
        agreement[i, j] = agreement[j, i] = rand_score(partitions[i], partitions[j])
    return atlases[np.argmax(agreement @ votes)]


def _tilings(cloud: Cloud, tangents: list[Array]) -> Iterator[Tiles]:
    rng = np.random.default_rng(0)
    for turn, estimate in enumerate(tangents):
        tiler = Tiler(cloud.points, estimate, cloud.radius)
        yield from (tiler.tiles(round(size * cloud.neighbours), rng) for size in SIZES[turn :: len(tangents)])
