"""Generated data. The slides' own are not published, so the figures, checks and benchmarks use these."""

import numpy as np

from .validation import Array, Indices

# x and y of each knot: the wrist, the thumb, a finger a line, and the wrist again.
HAND = """
    62 0     60 18    46 38
    27 60    6 86     4 96     14 98    33 83    49 74
    55 88    50 122   41 166   47 177   57 170   68 134   76 114
    81 136   83 182   91 192   99 182   100 138  104 115
    112 134  125 172  135 179  140 168  131 130  127 106
    139 117  159 143  169 146  170 135  154 108  142 84
    136 52   124 22   121 0
"""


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


def hand(n: int, seed: int = 0, noise: float = 0.8) -> Array:
    """Points along a spline in the shape of a hand, in millimetres. It is open at the wrist."""
    from scipy.interpolate import CubicSpline  # slow to import

    knots = np.array(HAND.split(), dtype=float).reshape(-1, 2)
    along = np.r_[0, np.hypot(*np.diff(knots, axis=0).T).cumsum()]
    rng = np.random.default_rng(seed)
    places = (np.arange(n) + rng.uniform(size=n)) / n * along[-1]
    return CubicSpline(along, knots)(places) + rng.normal(0, noise, (n, 2))
