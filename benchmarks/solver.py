"""Time, certified gap and memory of the fast solver beside its peers, at t = 0.01 and c = X[0].

    python -m benchmarks.solver

Time and gap are medians over five seeds; for digits a seed orders the rows. The solvers take turns on each
seed, so that a busy spell slows them all, and the best of three turns counts. Our times include the
certificate, and libsvm's its Gram matrix. Memory is the rise in the peak resident size of a fresh process
(on Linux).
"""

import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.datasets import load_digits

from svml_theory import RBF, Instance, certify, solve
from svml_theory._support import Array
from svml_theory._support.synthetic import circle, lissajous
from svml_theory.adapters import libsvm
from svml_theory.models import kernel_dual

SOLVERS: dict[str, Callable[[Instance], Any]] = {
    "ours": solve,
    "libsvm": libsvm,
    "cvxpy": lambda instance: kernel_dual(instance).solve(),
}


def digits(n: int, seed: int) -> Array:
    return np.random.default_rng(seed).permutation(load_digits().data)[:n] / 16


def normal(n: int, seed: int) -> Array:
    return np.random.default_rng(seed).normal(size=(n, 30))


def bean(n: int, seed: int) -> Array:
    rng = np.random.default_rng(seed)
    theta = rng.uniform(0, 2 * np.pi, n)
    return np.c_[np.sin(theta), np.cos(theta) + 0.4 * np.cos(2 * theta)] + rng.normal(0, 0.01, (n, 2))


class Work(NamedTuple):
    points: Callable[[int, int], Array]
    n: int
    C: float
    sigma: float
    peers: tuple[str, ...] = ()
    turns: int = 3  # one is enough where libsvm takes many seconds

    @property
    def solvers(self) -> tuple[str, ...]:
        return ("ours", *self.peers)

    def instance(self, n: int, seed: int) -> Instance:
        X = self.points(n, seed)
        return Instance(X, X[0], 0.01, self.C, RBF(self.sigma))


WORKS = [
    Work(lissajous, 2000, 1e5, 0.8, ("libsvm",)),
    Work(circle, 2000, 100, 0.9, ("libsvm",)),
    Work(lissajous, 2000, 100, 0.05, ("libsvm",), turns=1),
    Work(bean, 2000, 100, 0.05, ("libsvm",), turns=1),
    Work(digits, 1797, 1e5, 4, ("libsvm",)),
    Work(normal, 2500, 100, 30**0.5, ("libsvm",), turns=1),
    Work(normal, 5000, 100, 30**0.5, ("libsvm",), turns=1),
    Work(lissajous, 500, 1e5, 0.8, ("libsvm", "cvxpy")),
    Work(circle, 100, 100, 0.9, ("libsvm", "cvxpy")),
    Work(lissajous, 10_000, 1e5, 0.8),
    Work(lissajous, 100_000, 1e5, 0.8),
]


def megabytes(work: Work, solver: str) -> float:
    instance = work.instance(work.n, 0)
    SOLVERS[solver](work.instance(20, 0))  # the first call loads libraries
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    SOLVERS[solver](instance)
    return (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024


def seconds_and_gap(instance: Instance, solver: str) -> tuple[float, float]:
    start = time.perf_counter()
    answer = SOLVERS[solver](instance)
    seconds = time.perf_counter() - start
    return seconds, (certify(instance, *answer) if solver == "libsvm" else answer.certificate).gap


def race(work: Work) -> Array:
    """A row of seconds and gap for each solver."""
    instances = [work.instance(work.n, seed) for seed in range(5)]
    turns = [
        [[seconds_and_gap(i, name) for name in work.solvers] for _ in range(work.turns)] for i in instances
    ]
    return np.median(np.min(turns, axis=1), axis=0)


def path_seconds(seed: int, warm: bool, n: int = 5000) -> float:
    """For 20 values of C, each started from the last solution if `warm`."""
    instance, solution = Work(lissajous, n, 100, 0.3).instance(n, seed), None
    start = time.perf_counter()
    for C in np.geomspace(100, 1e5, 20):
        solution = solve(replace(instance, C=C), start=solution if warm else None)
    return time.perf_counter() - start


def main() -> None:
    print("| work | solver | seconds | times ours | gap | MB |\n|---|---|---|---|---|---|")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
        for work in WORKS:
            name = f"{work.n:,} {work.points.__name__}, C = {work.C:g}, σ = {work.sigma:.3g}"
            results = fresh.submit(race, work).result()
            for solver, (seconds, gap) in zip(work.solvers, results, strict=True):
                memory = fresh.submit(megabytes, work, solver).result()
                cells = [solver, f"{seconds:.3g}", f"{seconds / results[0, 0]:.3g}", f"{gap:.0e}"]
                print(f"| {name * (solver == 'ours')} | {' | '.join(cells)} | {memory:.0f} |", flush=True)
    turns = [[[path_seconds(seed, warm) for warm in (False, True)] for _ in range(3)] for seed in range(5)]
    cold, warm = np.median(np.min(turns, axis=1), axis=0)
    print(f"\nA path of 20 values of C: {cold:.2f} s cold and {warm:.2f} s warm, which is {warm / cold:.2f}.")


if __name__ == "__main__":
    main()
