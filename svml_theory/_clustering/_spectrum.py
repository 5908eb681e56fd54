"""Cut a weighted graph into a given number of parts, or into as many as it shows."""

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import eigsh
from sklearn.cluster import KMeans

from .._support import Array, Indices

MOST_CLUSTERS = 60  # when the number is not given
DENSE_UP_TO = 300  # points
# These two were chosen on generated data, and on ten real sets that are not in the benchmark.
GAP_MARGIN = 1.15  # over the widest gap that one cluster can explain
SEALED = 5e-5  # a leak or an eigenvalue below this is as good as none


def partition(weights: sparse.csr_array, n_clusters: int | None) -> Indices:
    degrees = weights.sum(axis=1)
    masses = degrees + degrees.mean()  # the mean gives outliers some
    values, vectors = _slowest_modes(weights, masses, n_clusters or min(MOST_CLUSTERS, len(masses) // 3) + 1)
    if n_clusters:
        return _parts(vectors)
    if not _shows_clusters(values):
        return np.zeros(len(masses), dtype=np.intp)

    # Good clusters leak little, and the next eigenvalue, which says how well each holds together, is large.
    def merit(labels: Indices) -> float:
        k = labels.max() + 1
        gap = (values[k] + SEALED) / (values[k - 1] + SEALED)
        return float(values[k] / (_worst_leak(weights, masses, labels) + SEALED) * np.sqrt(gap))

    return max((_parts(vectors[:, :k]) for k in range(2, len(values))), key=merit)


def _slowest_modes(weights: sparse.csr_array, masses: Array, count: int) -> tuple[Array, Array]:
    scale = sparse.diags_array(masses**-0.5)
    laplacian = scale @ (sparse.diags_array(weights.sum(axis=1)) - weights) @ scale
    if len(masses) <= max(DENSE_UP_TO, 4 * count):
        return linalg.eigh(laplacian.toarray(), subset_by_index=(0, count - 1))
    start = np.random.default_rng(0).normal(size=len(masses))
    values, vectors = eigsh(laplacian.tocsc(), count, sigma=-1e-6, v0=start)
    return np.sort(values), vectors[:, np.argsort(values)]


def _parts(vectors: Array) -> Indices:
    directions = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    # Pivoted QR picks one point from each cluster, so k-means needs no random starts.
    seeds = linalg.qr(vectors.T, pivoting=True, mode="r")[1][: vectors.shape[1]]
    return KMeans(len(seeds), init=directions[seeds], n_init=1).fit_predict(directions).astype(np.intp)


def _shows_clusters(values: Array) -> bool:
    """Whether some gap in the spectrum is too wide for a single cluster.

    A closed curve has the widest gaps of any one cluster: its eigenvalues go 0, 1, 1, 4, 4, 9, 9, …
    """
    harmonic = np.arange(2, len(values)) // 2 + 1
    explained = GAP_MARGIN * (harmonic / (harmonic - 1)) ** 2
    return bool(np.any(values[2:] + 1e-6 > explained * (values[1:-1] + 1e-6)))  # 1e-6: all but disconnected


def _worst_leak(weights: sparse.csr_array, masses: Array, labels: Indices) -> float:
    """The largest conductance: the weight of the edges that leave a cluster, over its mass."""
    edges = weights.tocoo()
    leaving = edges.data * (labels[edges.row] != labels[edges.col])
    return float(np.max(np.bincount(labels[edges.row], leaving) / np.bincount(labels, masses)))
