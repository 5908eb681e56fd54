"""Draw a fitted planar model. Line styles and markers carry the meaning, so it reads without colour."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .._support import Array, Indices, spread

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY = "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9"
COLOURS, MARKERS = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY), "o^sDvPX"
TUBE = "#BFDDEE"
GRID_SIDE = 240


def plot_surface(
    surface: Callable[[Array], Array],
    tube: float,
    X: Array,
    support_vectors: Array | None,
    names: Any,
    ax: Axes | None,
) -> Axes:
    ax = _framed_axis(X, names, ax)
    draw_surface(ax, surface, tube, label="surface", color=BLUE)
    draw_points(ax, X, support_vectors)
    ax.legend(loc="upper center", ncols=2, fontsize="small")  # in the margin, clear of the data
    return ax


def plot_clusters(
    surface: Callable[[Array], Array], X: Array, labels: Indices, names: Any, ax: Axes | None
) -> Axes:
    ax = _framed_axis(X, names, ax)
    draw_surface(ax, surface, label="surface", color="0.4", linewidth=0.7)
    draw_clusters(ax, X, labels)
    ax.legend(loc="upper center", ncols=4, fontsize="x-small")
    return ax


def _framed_axis(X: Array, names: Any, ax: Axes | None) -> Axes:
    if X.shape[1] != 2:
        raise ValueError(f"plot needs a model fitted to 2 columns, but this one has {X.shape[1]}")
    if ax is None:
        from matplotlib import pyplot  # only here: it chooses a display

        ax = pyplot.gca()
    frame(ax, X, margin=0.6 * spread(X))
    label_axes(ax, names)
    return ax


def frame(ax: Axes, X: Array, margin: float) -> None:
    low, high = X.min(axis=0) - margin, X.max(axis=0) + margin
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")


def label_axes(ax: Axes, names: Any) -> None:
    ax.set_xlabel(names[0], parse_math=False)  # a $ in a user's column name is only a $
    ax.set_ylabel(names[1], parse_math=False)


def draw_points(ax: Axes, X: Array, support_vectors: Array | None = None) -> None:
    size = _marker_size(X)
    scatter(ax, X, s=size, facecolors="none", edgecolors="0.35", linewidths=0.6, label="data", zorder=2)
    if support_vectors is not None and len(support_vectors):
        scatter(ax, support_vectors, s=size, color="black", linewidths=0.6, label="support vectors", zorder=3)


def scatter(ax: Axes, X: Array, **looks: Any) -> None:
    ax.scatter(X[:, 0], X[:, 1], **looks)


def draw_clusters(ax: Axes, X: Array, labels: Indices) -> None:
    """Seven markers and six colours give 42 clusters a look of their own. The legend names seven."""
    for label in np.unique(labels):
        looks = {"marker": MARKERS[label % 7], "color": COLOURS[label % 6], "linewidths": 0}
        name = f"cluster {label}" if label < len(MARKERS) else None
        scatter(ax, X[labels == label], s=1.5 * _marker_size(X), label=name, zorder=3, **looks)


def _marker_size(X: Array) -> float:
    return float(np.clip(2000 / len(X), 4, 14))


def draw_surface(
    ax: Axes, surface: Callable[[Array], Array], tube: float = 0.0, *, label: str, **style: Any
) -> None:
    """Every branch of f = 0 within the axis's limits, and the tube |f| ≤ ε if there is one."""
    x, y = np.meshgrid(np.linspace(*ax.get_xlim(), GRID_SIDE), np.linspace(*ax.get_ylim(), GRID_SIDE))
    f = surface(np.c_[x.ravel(), y.ravel()]).reshape(x.shape)
    if tube > 0:
        ax.contourf(x, y, f, levels=[-tube, tube], colors=[TUBE], zorder=1)
        ax.fill([], [], color=TUBE, label="tube")
    style.setdefault("linewidth", 1.4)
    (line,) = ax.plot([], [], label=label, **style)  # contours have no legend entry
    if f.min() < 0 < f.max():
        looks: dict[str, Any] = {"colors": [line.get_color()], "linewidths": [line.get_linewidth()]}
        ax.contour(x, y, f, levels=[0], linestyles=[line.get_linestyle()], zorder=2.5, **looks)
