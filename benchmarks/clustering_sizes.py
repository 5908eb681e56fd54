"""How SVMLC's answer and time change with the number of rows, and its scores on scikit-learn's data sets.

    python benchmarks/clustering_sizes.py

Times are CPU seconds on one thread.
"""

import time
from typing import Any

import numpy as np
from sklearn.cluster import HDBSCAN
from sklearn.datasets import load_digits, load_wine
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from svml_theory import SVMLC
from svml_theory._support import Array, Indices


def rings(rows: int, seed: int, radius: float, offset: float, noise: float) -> tuple[Array, Indices]:
    """Points in turn on a ring of this radius, and on a ring of radius 1 that is moved by `offset`."""
    rng, labels = np.random.default_rng(seed), np.arange(rows) % 2
    angles, radii = rng.uniform(0, 2 * np.pi, rows), np.where(labels, 1, radius)
    points: Array = np.c_[radii * np.cos(angles) + offset * labels, radii * np.sin(angles)]
    return rng.normal(points, noise), labels


def report(title: str, model: Any, samples: list[tuple[Array, Indices]]) -> None:
    runs = []
    for X, labels in samples:
        start = time.process_time()
        found = model.fit_predict(X)
        runs.append([found.max() + 1, adjusted_rand_score(labels, found), time.process_time() - start])
    counts, scores, seconds = np.transpose(runs)
    print(
        f"{title}: clusters {counts.astype(int)}, index {scores.mean():.3f}, {seconds.mean():.2f} s",
        flush=True,
    )


def main() -> None:
    for rows in (200, 500, 2000, 20_000, 100_000):
        report(f"nested rings, {rows}", SVMLC(), [rings(rows, seed, 2.5, 0, 0.05) for seed in range(10)])
    wine, digits = load_wine(return_X_y=True), load_digits(return_X_y=True)
    for name, (X, labels) in {"wine": (scale(wine[0]), wine[1]), "digits": digits}.items():
        for model in (SVMLC(), SVMLC(len(set(labels))), HDBSCAN(copy=True)):
            report(f"{name}, {model}", model, [(X, labels)])
    for rows in (200, 600, 2000, 20_000, 100_000):
        samples = [rings(rows, seed, 1, 1, 0.02) for seed in range(3)]
        report(f"crossing rings, {rows}", SVMLC(rule="smooth"), samples)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
