"""How many generated problems the fast solver certifies, warns of, or refuses.

    python -m benchmarks.solver_sweep [COUNT [FIRST_SEED]]

Each problem is a function of its seed, so `problem(seed)` brings back any that is listed.
"""

import math
import sys
import time
import warnings
from collections import Counter
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from svml_theory import (
    RBF,
    Instance,
    InverseMultiquadric,
    Kernel,
    Linear,
    NotCertifiedWarning,
    Polynomial,
    Shift,
    solve,
)
from svml_theory._kernels import diagonal
from svml_theory._support import Array, spread

PROMISED_SCALE = 1e8  # of C · max K
OUTCOMES = ("certified", "warned", "refused")


def curve(rng: Generator, n: int, d: int) -> Array:
    angles = rng.uniform(0, 2 * np.pi, (n, 1)) * rng.integers(1, 4, d) + rng.uniform(0, 2 * np.pi, d)
    return np.sin(angles) + rng.choice([0, 1e-3, 0.02, 0.1]) * rng.normal(size=(n, d))


def duplicates(rng: Generator, n: int, d: int) -> Array:
    distinct = rng.normal(size=(1 + n // rng.integers(2, 20), d))
    return rng.choice(distinct, n) + rng.choice([0, 0, 1e-9, 1e-5]) * rng.normal(size=(n, d))


DATA: dict[str, Callable[[Generator, int, int], Array]] = {
    "normal cloud": lambda rng, n, d: rng.normal(size=(n, d)),
    "filled box": lambda rng, n, d: rng.uniform(-1, 1, (n, d)),
    "heavy tails": lambda rng, n, d: rng.standard_t(rng.choice([1, 2, 3]), (n, d)),
    "clusters": lambda rng, n, d: rng.choice(rng.normal(0, 5, (5, d)), n) + rng.normal(size=(n, d)),
    "curve": curve,
    "duplicates": duplicates,
    "whole numbers": lambda rng, n, d: rng.integers(-3, 4, (n, d)).astype(float),
}


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def some_kernel(rng: Generator, X: Array) -> Kernel:
    sigma = spread(X) * log_uniform(rng, 0.01, 3)
    kernels = [RBF(sigma), InverseMultiquadric(sigma), Linear(), Polynomial(int(rng.integers(2, 4)))]
    return kernels[rng.choice(4, p=[0.6, 0.2, 0.1, 0.1])]


def some_shift(rng: Generator, X: Array) -> Array | Shift:
    """A row, a point near the middle, or a combination of points near the rows."""
    near = rng.choice(X, rng.integers(2, 30))
    near += 0.1 * spread(X) * rng.normal(size=near.shape)
    shifts = [X[X.any(axis=1).argmax()], near.mean(axis=0), Shift(near, rng.normal(size=len(near)))]
    return shifts[rng.choice(3, p=[0.5, 0.25, 0.25]) if X.any() else 1]


def problem(seed: int) -> tuple[str, Instance]:
    """One in 50 is large. C · max K goes up to 1e11, and one margin in 20 is hard."""
    rng = np.random.default_rng(seed)
    n = round(log_uniform(rng, 300, 3000) if seed % 50 == 0 else log_uniform(rng, 2, 300))
    name = list(DATA)[rng.integers(len(DATA))]
    X = DATA[name](rng, n, rng.choice([1, 2, 2, 2, 3, 3, 5, 10, 30, 100]))
    kernel, shift = some_kernel(rng, X), some_shift(rng, X)
    weights = np.append(1, rng.choice([0, 0.1, 0.5, 1], n - 1)) if rng.random() < 0.2 else None
    largest = diagonal(kernel, np.vstack([X, getattr(shift, "points", shift)])).max()
    scale = [log_uniform(rng, 0.1, 1e8), 1e8, log_uniform(rng, 1e8, 1e11), math.inf]
    C = scale[rng.choice(4, p=[0.8, 0.08, 0.07, 0.05])] / largest
    return name, Instance(X, shift, rng.choice([1, 1, 1, -1]) * log_uniform(rng, 1e-3, 1), C, kernel, weights)


def regime(instance: Instance) -> str:
    if instance.hard_margin:
        return "hard margin"
    scale = instance.C * diagonal(instance.kernel, instance.points).max()
    return "C · max K ≤ 1e8" if scale <= PROMISED_SCALE * (1 + 1e-12) else "1e8 < C · max K ≤ 1e11"


def outcome(instance: Instance) -> str:
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        try:
            solve(instance)
        except NotCertifiedWarning:
            return "warned"
        except ValueError:
            if not instance.hard_margin:
                raise
            return "refused"
    return "certified"


def main(count: int = 10_000, first_seed: int = 0) -> None:
    tally: Counter[tuple[str, str]] = Counter()
    seconds, warned = {}, []
    for seed in range(first_seed, first_seed + count):
        _, instance = problem(seed)
        start = time.process_time()
        result = outcome(instance)
        seconds[seed] = time.process_time() - start
        tally[regime(instance), result] += 1
        if result == "warned":
            warned.append(seed)
    print(f"| problems | {' | '.join(OUTCOMES)} |\n|---|---|---|---|")
    for name in sorted({name for name, _ in tally}):
        print(f"| {name} | {' | '.join(f'{tally[name, result]:,}' for result in OUTCOMES)} |")
    slowest = max(seconds, key=seconds.__getitem__)
    print(
        f"\n{sum(seconds.values()):.0f} s in all; the slowest, seed {slowest}, took {seconds[slowest]:.1f} s."
    )
    print("Seeds warned of:", *warned)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
