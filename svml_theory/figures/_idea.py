"""SVML in one picture, with a kernel whose feature space is a plane."""

import math

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from .._kernels import Kernel
from .._plotting import draw_surface, frame, scatter
from .._problem import Instance, Solution
from .._solver import solve
from .._support import Array
from . import _look
from ._page import Page

ARROW = {"arrowstyle": "-|>", "shrinkA": 1.5, "shrinkB": 2, "mutation_scale": 6, "linewidth": 0.7}


def features(X: ArrayLike) -> Array:
    return np.square(X)


class Squares(Kernel):
    """φ(x, y) = (x², y²), which turns an ellipse about the origin into a straight line."""

    def __call__(self, X: Array, Z: Array) -> Array:
        return features(X) @ features(Z).T


def solved() -> Solution:
    """A hard margin, for points round an ellipse."""
    rng = np.random.default_rng(3)
    theta = 2 * np.pi * (np.arange(24) + rng.uniform(size=24)) / 24
    X = np.c_[1.2 * np.cos(theta), np.sin(theta)] * rng.uniform(0.96, 1.04, (24, 1))
    return solve(Instance(X, c=[0.7, 0.9], t=0.5, C=math.inf, kernel=Squares()))


def idea() -> Page:
    solution = solved()
    page = Page.of(3)
    before, lifted, after = page.axes
    for ax, title in (
        (before, "1. Points, and one point c"),
        (after, "3. The hyperplane is a curve in the plane"),
    ):
        ax.set(title=title, xlabel="x", ylabel="y", xticks=[-1, 0, 1], yticks=[-1, 0, 1])
        frame(ax, np.zeros((1, 2)), margin=1.5)
        _draw_points(ax, solution.instance.X)
    c = solution.instance.shift.points
    scatter(before, c, marker="*", s=45, color=_look.colour(1), linewidths=0)
    before.annotate("c", c[0], (4, 3), textcoords="offset points")
    _draw_feature_space(lifted, solution)
    draw_surface(after, solution.surface, **_look.line(0))
    return page.finish()


def _draw_points(ax: Axes, X: Array) -> None:
    scatter(ax, X, s=7, color=_look.ink(), linewidths=0, label="points", zorder=3)


def _draw_feature_space(ax: Axes, solution: Solution) -> None:
    instance, surface = solution.instance, solution.surface
    points, step = features(instance.X), instance.t * features(instance.c)
    w = surface.weights @ features(surface.centres)
    ax.set(title="2. Shift their features φ by ±tφ(c), and separate the copies", xlabel="x²", ylabel="y²")
    frame(ax, np.array([[-0.4, -0.6], [1.9, 1.7]]), margin=0)
    ax.locator_params(nbins=3, integer=True)
    _draw_points(ax, points)
    shown = points[np.argsort(points[:, 0])[len(points) // 2]]
    for side, marker, label in ((1, "^", "shifted up"), (-1, "v", "shifted down")):
        looks = {"facecolors": _look.colour(1) if side > 0 else "none", "edgecolors": _look.colour(1)}
        scatter(ax, points + side * step, marker=marker, s=11, linewidths=0.6, label=label, zorder=3, **looks)
        ax.annotate("", shown + side * step, shown, arrowprops=ARROW | {"color": _look.ink()})
    draw_surface(ax, lambda U: U @ w + solution.b, label="f = 0", **_look.line(0))
    margin = _look.line(0, linestyle="--", linewidth=0.6)
    draw_surface(ax, lambda U: np.abs(U @ w + solution.b) - 1, label="the margin, f = ±1", **margin)
