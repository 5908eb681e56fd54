"""Adjusted Rand index of SVMLC, its ablation and three peers, over a folder of labelled CSV files.

    python benchmarks/clustering.py FOLDER [--rules NAME ...]

Each file has a header, numeric columns and a last column of labels. Rows labelled 0 are noise: they are
clustered but not scored. Every method gets the data centred and divided by the root of the total variance.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import HDBSCAN, KMeans, SpectralClustering
from sklearn.metrics import adjusted_rand_score
from tqdm import tqdm

from svml_theory import SVCL, SVMLC
from svml_theory._clustering import Graph
from svml_theory._support import Array

SIGMAS = 2.0 ** np.arange(-5, 1.1, 0.25)  # for the slides' rule


class PlainDistances(SVMLC):
    """The ablation: the same graph and the same cut, with each edge's length in place of f.

    Its width was tuned on the same data as SVMLC's. The surface is still fitted, so ignore its time.
    """

    def _openness(self, graph: Graph) -> Array:
        lengths = np.linalg.norm(graph.points[graph.first] - graph.points[graph.second], axis=1)
        return np.exp(-0.5 * (lengths / (0.5 * graph.reach)) ** 2)


METHODS: dict[str, Callable[[int], Any]] = {
    "SVMLC told": SVMLC,
    "ablation told": PlainDistances,
    "spectral told": lambda k: SpectralClustering(k, affinity="nearest_neighbors", random_state=0),
    "k-means told": lambda k: KMeans(k, n_init=10, random_state=0),
    "SVMLC": lambda k: SVMLC(),
    "ablation": lambda k: PlainDistances(),
    "HDBSCAN": lambda k: HDBSCAN(copy=True),
}


def load(path: Path) -> tuple[Array, Any]:
    table = pd.read_csv(path)
    X = table.iloc[:, :-1].to_numpy(dtype=float)
    return (X - X.mean(axis=0)) / np.sqrt(X.var(axis=0).sum()), table.iloc[:, -1].to_numpy()


def score(model: Any, X: Array, labels: Any) -> float:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="sklearn")  # the spectral peer's graph is often disconnected
        found = model.fit_predict(X)
    return float(adjusted_rand_score(labels[labels != 0], found[labels != 0]))


def compare_defaults(paths: list[Path]) -> None:
    scores = pd.DataFrame(index=[path.stem for path in paths], columns=list(METHODS), dtype=float)
    seconds = pd.Series(0.0, index=list(METHODS))
    for path in tqdm(paths, disable=None):
        X, labels = load(path)
        for name, build in METHODS.items():
            start = time.perf_counter()
            scores.loc[path.stem, name] = score(build(len(set(labels) - {0})), X, labels)
            seconds[name] += time.perf_counter() - start
    summary = pd.DataFrame({"mean": scores.mean(), "seconds": seconds}).T
    print(pd.concat([scores, summary]).round(3).to_string())
    for suffix in (" told", ""):
        gain = scores["SVMLC" + suffix] - scores["ablation" + suffix]
        print(f"SVMLC{suffix} − ablation: {gain.mean():+.3f}, standard error {gain.sem():.3f}")


def compare_rules(paths: list[Path]) -> None:
    """The slides' rule at its best: σ is chosen for each file with the labels."""
    for path in paths:
        X, labels = load(path)
        for model in (SVMLC(rule="neighbours"), SVMLC(rule="all-pairs"), SVCL()):
            scores = [score(model.set_params(sigma=sigma), X, labels) for sigma in SIGMAS]
            print(f"{path.stem}  {type(model).__name__} {model.rule}: {max(scores):.3f}", end=" ")
            print(f"at σ = {SIGMAS[np.argmax(scores)]:.3g}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--rules", nargs="+", metavar="NAME", help="try the slides' rule on these files instead"
    )
    arguments = parser.parse_args()
    paths = sorted(arguments.folder.glob("*.csv"))
    if arguments.rules:
        paths = [path for path in paths if path.stem in arguments.rules]
    if not paths:
        parser.error(f"no such CSV files in {arguments.folder}")
    (compare_rules if arguments.rules else compare_defaults)(paths)


if __name__ == "__main__":
    main()
