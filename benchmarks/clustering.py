"""Adjusted Rand index of SVMLC, its ablations and its peers.

    python benchmarks/clustering.py SETS [--smooth | --rules NAME ...]

SETS is "ordinary" or "crossings", which are generated, or a folder of CSV files. Each file has a header,
numeric columns and a last column of labels. Rows labelled 0 are noise: they are clustered but not scored.
Every method gets the data centred and divided by the root of the total variance. Times are CPU seconds on
one thread.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from clustering_crossings import crossings
from clustering_ordinary import ordinary
from genieclust import Genie
from sklearn.cluster import HDBSCAN, KMeans, SpectralClustering
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from svml_theory import SVCL, SVMLC
from svml_theory._clustering import Graph
from svml_theory._clustering._smooth import Cloud
from svml_theory._support import Array, Indices

Sets = dict[str, tuple[Array, Indices]]
Methods = dict[str, Callable[[int], Any]]  # each is built from the true number of clusters

GENERATED = {"ordinary": ordinary, "crossings": crossings}
SIGMAS = 2.0 ** np.arange(-5, 1.1, 0.25)  # for the slides' rule


class PlainDistances(SVMLC):
    """The ablation: the same graph and the same cut, with each edge's length in place of f.

    Its width was tuned on the same data as SVMLC's. The surface is still fitted, so ignore its time.
    """

    def _openness(self, graph: Graph) -> Array:
        lengths = np.linalg.norm(graph.points[graph.first] - graph.points[graph.second], axis=1)
        return np.exp(-0.5 * (lengths / (0.5 * graph.reach)) ** 2)


class LocalPCA(SVMLC):
    """The smooth rule's ablation: each neighbourhood's principal axes in place of the learned normals.

    The normals are still learned, so ignore its time.
    """

    def _tangents(self, cloud: Cloud, normals: Array, bar: tqdm) -> list[Array]:
        return [cloud.tangents(None)]


PEERS: Methods = {
    "Genie told": Genie,
    "spectral told": lambda k: SpectralClustering(k, affinity="nearest_neighbors", random_state=0),
    "k-means told": lambda k: KMeans(k, n_init=10, random_state=0),
    "HDBSCAN": lambda k: HDBSCAN(copy=True),
}
DEFAULT: Methods = {
    "SVMLC told": SVMLC,
    "ablation told": PlainDistances,
    "SVMLC": lambda k: SVMLC(),
    "ablation": lambda k: PlainDistances(),
}
SMOOTH: Methods = {
    "SVMLC told": lambda k: SVMLC(k, rule="smooth"),
    "ablation told": lambda k: LocalPCA(k, rule="smooth"),
    "SVMLC": lambda k: SVMLC(rule="smooth"),
    "ablation": lambda k: LocalPCA(rule="smooth"),
    "cut told": SVMLC,
}


def load(source: str, seeds: list[int]) -> Sets:
    if source in GENERATED:
        sets = {
            f"{name} {seed}": (X, labels) for seed in seeds for name, X, labels in GENERATED[source](seed)
        }
    else:
        tables = {path.stem: pd.read_csv(path).to_numpy(float) for path in sorted(Path(source).glob("*.csv"))}
        sets = {name: (table[:, :-1], table[:, -1].astype(np.intp)) for name, table in tables.items()}
    return {name: ((X - X.mean(axis=0)) / np.sqrt(X.var(axis=0).sum()), y) for name, (X, y) in sets.items()}


def score(model: Any, X: Array, labels: Indices) -> float:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="sklearn")  # the spectral peer's graph is often disconnected
        found = model.fit_predict(X)
    return float(adjusted_rand_score(labels[labels != 0], found[labels != 0]))


def compare(sets: Sets, methods: Methods) -> None:
    scores = pd.DataFrame(index=list(sets), columns=list(methods), dtype=float)
    seconds = pd.Series(0.0, index=list(methods))
    for title, (X, labels) in tqdm(sets.items(), disable=None):
        for name, build in methods.items():
            start = time.process_time()
            scores.loc[title, name] = score(build(len(set(labels) - {0})), X, labels)
            seconds[name] += time.process_time() - start
    summary = pd.DataFrame({"mean": scores.mean(), "seconds": seconds}).T
    print(pd.concat([scores, summary]).round(3).to_string())
    for suffix in (" told", ""):
        gain = scores["SVMLC" + suffix] - scores["ablation" + suffix]
        print(f"SVMLC{suffix} − ablation: {gain.mean():+.3f}, standard error {gain.sem():.3f}")


def compare_rules(sets: Sets) -> None:
    """The slides' rule at its best: σ is chosen for each set with the labels."""
    for title, (X, labels) in sets.items():
        for model in (SVMLC(rule="neighbours"), SVMLC(rule="all-pairs"), SVCL()):
            scores = [score(model.set_params(sigma=sigma), X, labels) for sigma in SIGMAS]
            print(f"{title}  {type(model).__name__} {model.rule}: {max(scores):.3f}", end=" ")
            print(f"at σ = {SIGMAS[np.argmax(scores)]:.3g}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets")
    parser.add_argument("--seeds", nargs="+", type=int, default=[100], help="of the generated sets")
    rule = parser.add_mutually_exclusive_group()
    rule.add_argument("--smooth", action="store_true", help="try the smooth rule in place of the default")
    rule.add_argument("--rules", nargs="+", metavar="NAME", help="try the slides' rule on these sets")
    arguments = parser.parse_args()
    sets = load(arguments.sets, arguments.seeds)
    if arguments.rules:
        sets = {name: sets[name] for name in sets if name in arguments.rules}
    if not sets:
        parser.error(f"no such sets in {arguments.sets}")
    with threadpool_limits(1):
        if arguments.rules:
            compare_rules(sets)
        else:
            compare(sets, (SMOOTH if arguments.smooth else DEFAULT) | PEERS)


if __name__ == "__main__":
    main()
