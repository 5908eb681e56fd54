"""Generated data. The slides' own are not published, so the figures, checks and benchmarks use these."""

import numpy as np

from .validation import Array, Indices


def circle(n: int, seed: int = 0, noise: float = 0.05) -> Array:
    """Points round the unit circle."""
    rng = np.random.default_rng(seed)
    theta = rng.uniform(0, 2 * np.pi, n)
    return np.c_[np.cos(theta), np.sin(theta)] + rng.normal(0, noise, (n, 2))


def lissajous(n: int, seed: int = 0, noise: float = 0.02) -> Array:
    """Points round the figure of eight (sin θ, sin 2θ)."""
    rng = np.random.default_rng(seed)
    theta = rng.uniform(0, 2 * np.pi, n)
    return np.c_[np.sin(theta), np.sin(2 * theta)] + rng.normal(0, noise, (n, 2))


def two_arcs(n: int, seed: int = 0, noise: float = 0.05) -> tuple[Array, Indices]:
    """Two interlocking half circles, and which one each point belongs to."""
    rng = np.random.default_rng(seed)
    theta, labels = rng.uniform(0, np.pi, n), np.arange(n) % 2
    arc = np.c_[np.cos(theta) - 0.5, np.sin(theta) - 0.2]
    return np.where(labels[:, None], -arc, arc) + rng.normal(0, noise, (n, 2)), labels
