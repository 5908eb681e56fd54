"""Fitted surfaces and clusterers, side by side on the same axes."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes

from .._clustering import SurfaceClusterer
from .._estimators import SurfaceEstimator
from .._plotting import MARKERS, draw_mesh, draw_surface, frame, label_axes, scatter
from .._support import Array, sample, spread
from . import _look
from ._captions import caption, legend_entry
from ._page import Page

Model = SurfaceEstimator | SurfaceClusterer

MARGIN = 0.35  # round the rows, in units of their spread: room for the branches that leave them
FLATTEST, TALLEST = 0.5, 1.25  # a panel's height over its width
MOST_POINTS = 2000  # more only darken a small panel
RESOLUTION = 60  # of a mesh in space: finer triangles would be smaller than a printer's dot or two


def surface_of(model: Model) -> SurfaceEstimator:
    return model.surface_ if isinstance(model, SurfaceClusterer) else model


def draw_panels(panels: Mapping[str, Sequence[Model]], names: Sequence[str]) -> Page:
    X = np.vstack([surface_of(model).X_fit_ for models in panels.values() for model in models])
    planar, overlaid = X.shape[1] == 2, any(len(models) > 1 for models in panels.values())
    page = Page.of(len(panels), in_space=not planar)
    for ax, (title, models) in zip(page.axes, panels.items(), strict=True):
        (frame_plane if planar else _frame_space)(ax, X)
        label_axes(ax, names)
        first = models[0]
        ax.set_title(title if len(models) > 1 else f"{title}\n{caption(first)}", parse_math=False)
        if isinstance(first, SurfaceClusterer):
            _draw_clusters(ax, first)
        elif not planar:
            _draw_in_space(ax, first)
        else:
            for index, model in enumerate(models):
                alone = {"label": None, "color": _look.ink()} if overlaid else {"label": "surface"}
                own = {"label": legend_entry(model)} if len(models) > 1 else alone
                _draw_curve(ax, surface_of(model), **_look.line(index, **own))
            draw_rows(ax, first.X_fit_)
    if planar:
        page.label_outer()
    return page.finish()


def frame_plane(ax: Axes, X: Array) -> None:
    """Equal scales, with the shorter side widened if the panel would be a sliver."""
    width, height = np.ptp(X, axis=0) + 2 * MARGIN * spread(X)
    half = np.array([max(width, height / TALLEST), max(height, width * FLATTEST)]) / 2
    middle = (X.min(axis=0) + X.max(axis=0)) / 2
    frame(ax, np.array([middle - half, middle + half]), margin=0)
    ax.locator_params(nbins=5, steps=[1, 2, 5, 10])


def draw_rows(ax: Axes, X: Array, label: str = "data") -> None:
    looks = {"color": _look.ink(0.42), "linewidths": 0, "zorder": 2}
    scatter(ax, sample(X, MOST_POINTS), s=_marker_area(ax, X), label=label, **looks)


def _frame_space(ax: Any, X: Array) -> None:
    frame(ax, X, margin=0.25 * spread(X))
    ax.set_box_aspect(ax.get_box_aspect(), zoom=0.9)
    ax.locator_params(nbins=3)
    ax.tick_params(pad=-3)
    for axis in (ax.xaxis, ax.yaxis, ax.zaxis):
        axis.labelpad = -5


def _draw_curve(ax: Axes, model: SurfaceEstimator, **style: Any) -> None:
    if model._PLOT_TRIMMED:
        draw_mesh(ax, model.surface_.mesh(), **style)
    else:
        draw_surface(ax, model.surface_, **style)


def _draw_in_space(ax: Axes, model: SurfaceEstimator) -> None:
    mesh = model.surface_.mesh(trim=model._PLOT_TRIMMED, resolution=RESOLUTION)
    alpha = None if model._PLOT_TRIMMED else 0.6  # a stray sheet must not hide the data
    draw_mesh(ax, mesh, rows=model.X_fit_, color=_look.colour(5), alpha=alpha, label="surface")


def _draw_clusters(ax: Axes, model: SurfaceClusterer) -> None:
    """As in the slides, support vectors are filled. Each cluster has its own marker."""
    surface = surface_of(model)
    X, labels = surface.X_fit_, model._point_labels
    if X.shape[1] == 2:
        width = 0.7 * rcParams["lines.linewidth"]
        _draw_curve(ax, surface, label="surface", color=_look.ink(), linewidth=width, zorder=4)
    filled, area = np.isin(np.arange(len(X)), surface.support_), 1.6 * _marker_area(ax, X)
    for label, marker in zip(np.unique(labels), cycle(MARKERS)):
        colour = _look.colour(label)
        looks = {"marker": marker, "s": area, "edgecolors": colour, "linewidths": 0.4, "zorder": 3}
        scatter(ax, X[(labels == label) & ~filled], facecolors="none", **looks)
        scatter(ax, X[(labels == label) & filled], facecolors=colour, **looks)
    key = {"s": 12, "edgecolors": _look.ink(0.7), "linewidths": 0.5}
    scatter(ax, X[:0], facecolors="none", label="data, by cluster", **key)
    scatter(ax, X[:0], facecolors=_look.ink(0.7), label="support vectors", **key)


def _marker_area(ax: Axes, X: Array) -> float:
    """In square points: larger in a wide panel, and smaller among many."""
    inches = ax.get_position(original=True).width * rcParams["figure.figsize"][0]
    return float(np.clip(inches * 45 / np.sqrt(len(X)), 2.5, 12))
