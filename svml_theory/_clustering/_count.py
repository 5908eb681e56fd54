"""How many clusters a network shows. The constants were fitted to generated data."""

import numpy as np

from .._support import Array, Indices
from ._network import Network, directions, spectral_parts, totals
from ._valley import deepest_valley

MOST_CLUSTERS, SMALLEST_MEAN_SIZE = 60, 6
MERGED_LEAK = 0.5  # of the spectral parts' leak; a closer win for the merged parts is mostly chance
SEALED = 1e-5  # an eigenvalue below this is as good as 0
SHARP = 0.01  # and so is a blur below this
NARROW, WIDE = 5, 60  # in edges: borders beyond these limits tell no more
CONVINCING, VALLEY_WEIGHT = 11.0, 0.7  # one cluster seldom reaches this sum of merit and weighted valley


def count_clusters(network: Network) -> int:
    """The number of parts of most merit, unless a single cluster could well have looked so."""
    most = min(MOST_CLUSTERS, max(network.size // SMALLEST_MEAN_SIZE, 2), network.size // 3)
    if most < 2:
        return 1
    values, modes = network.modes(most + 1)
    merged = list(network.mergers(spectral_parts(modes), 1))[::-1]
    merit, labels = max(
        (_candidate(network, values, modes[:, :k], merged[k - 1]) for k in range(2, most + 1)),
        key=lambda candidate: candidate[0],
    )
    convincing = merit + VALLEY_WEIGHT * deepest_valley(network, labels) > CONVINCING
    return int(labels.max()) + 1 if convincing else 1


def _candidate(network: Network, values: Array, modes: Array, merged: Indices) -> tuple[float, Indices]:
    """One part for each mode, and the evidence that so many are real.

    Real clusters end a run of slow modes, and within each the points share one direction. Chance gaps in
    a thin curve do both too, but a chance gap is narrow: so the wider the borders, the more that counts.
    """
    k, graph, spectral = modes.shape[1], network.graph, spectral_parts(modes)
    # The slowest modes place a border well, but may cut across long, thin clusters. Merging does not.
    labels = merged if network.leak(merged) < MERGED_LEAK * network.leak(spectral) else spectral
    gap = (values[k] + SEALED) / (values[k - 1] + SEALED)
    blur = 1 - np.linalg.norm(totals(spectral, directions(modes)), axis=1).sum() / network.size
    width = graph.strength[labels[graph.first] != labels[graph.second]].sum() / k
    merit = 0.5 * np.log(k) * np.log(gap) - 1.7 * np.log(blur + SHARP) + np.log(min(width, WIDE) + NARROW)
    return float(merit), labels
