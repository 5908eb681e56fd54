"""Fitted surfaces and clusterers, side by side on the same axes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from inspect import ismethod
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from scipy.spatial import KDTree
from sklearn.utils.validation import check_is_fitted

from .._clustering import SurfaceClusterer
from .._estimators import SurfaceEstimator, fit_unjudged
from .._learned import AutoSVML
from .._plotting import DARK_AND_LIGHT, MARKERS, draw_mesh, draw_surface, frame, label_axes, scatter
from .._problem import Solution
from .._support import Array, Indices, sample, spread
from .._surface import Surface
from . import _look
from ._captions import RULES, follows_curves, heading, legend_entry, ranges
from ._page import Page

MARGIN = 0.35  # round the rows, in units of their spread: room for the branches that leave them
FLATTEST, TALLEST = 0.5, 1.25  # a panel's height over its width
MOST_POINTS = 2000  # more only darken a small panel
SPACE_EMS = 22  # in a narrower panel the slanting labels of a box run together, so a note stands for them
FEWEST_FOR_A_CURVE = 10
RESOLUTION = 60  # of a mesh in space: finer triangles would be smaller than a printer's dot or two


@dataclass
class Bare:
    """A surface that no estimator fitted, with what a panel reads of an estimator."""

    surface_: Surface
    label: str
    _PLOT_TRIMMED = False

    @property
    def X_fit_(self) -> Array:
        return self.surface_.X


Fitted = SurfaceEstimator | Bare
Model = Fitted | SurfaceClusterer


def drawable(thing: Any, place: int) -> Model:
    """An estimator or a clusterer as it is, and the surface of anything else that has one."""
    if isinstance(thing, SurfaceEstimator | SurfaceClusterer):
        check_is_fitted(thing, "surface_")
        return thing
    surface = getattr(thing, "surface", thing)
    surface = surface() if ismethod(surface) else surface
    if not isinstance(surface, Surface):
        raise TypeError(
            f"a panel takes this package's estimators and clusterers, an answer or a Surface, not {thing!r}"
        )
    kind = "SVML" if isinstance(thing, Solution) else "surface" if thing is surface else "variant"
    return Bare(surface, f"{place}: {kind}")


def surface_of(model: Model) -> Fitted:
    return model.surface_ if isinstance(model, SurfaceClusterer) else model


def draw_panels(panels: Mapping[str, Sequence[Model]], names: Sequence[str]) -> Page:
    X = np.vstack([surface_of(model).X_fit_ for models in panels.values() for model in models])
    planar, overlaid = X.shape[1] == 2, any(len(models) > 1 for models in panels.values())
    page = Page.of(len(panels), shape=_shape(X) if planar else 1, in_space=not planar)
    for ax, (title, models) in zip(page.axes, panels.items(), strict=True):
        (frame_plane if planar else _frame_space)(ax, X)
        label_axes(ax, names)
        first = models[0]
        ax.set_title(
            title if len(models) > 1 or isinstance(first, Bare) else heading(title, first), parse_math=False
        )
        if isinstance(first, SurfaceClusterer):
            _draw_clusters(ax, first)
        elif not planar:
            _draw_in_space(ax, first)
        else:
            for index, model in enumerate(models):
                alone = {"label": None, "color": _look.ink()} if overlaid else {"label": "surface"}
                entry = model.label if isinstance(model, Bare) else legend_entry(model)
                own = {"label": entry} if len(models) > 1 else alone
                _draw_curve(ax, surface_of(model), **_look.line(index, **own))
            draw_rows(ax, first.X_fit_)
    if planar:
        page.label_outer()
    elif _ems(page.axes[0]) < SPACE_EMS:
        for ax in page.axes:
            ax.set(
                **{
                    f"{axis}{part}": nothing
                    for axis in "xyz"
                    for part, nothing in (("ticks", []), ("label", ""))
                }
            )
        return page.finish(note=ranges(names, X))
    return page.finish()


def _sides(X: Array) -> Array:
    """Of a panel at equal scales. The shorter is widened if the panel would be a sliver."""
    width, height = np.ptp(X, axis=0) + 2 * MARGIN * spread(X)
    return np.array([max(width, height / TALLEST), max(height, width * FLATTEST)])


def _shape(X: Array) -> float:
    width, height = _sides(X)
    return height / width


def frame_plane(ax: Axes, X: Array) -> None:
    middle, half = (X.min(axis=0) + X.max(axis=0)) / 2, _sides(X) / 2
    frame(ax, np.array([middle - half, middle + half]), margin=0)
    ax.locator_params(nbins=5, steps=[1, 2, 5, 10])
    formatter = ax.xaxis.get_major_formatter()
    formatter.set_locs(list(ax.get_xticks()))
    if formatter.get_offset():  # such as +4.32e5, which takes the line below the numbers
        ax.xaxis.labelpad += 1.2 * rcParams["font.size"]


def draw_rows(ax: Axes, X: Array, label: str = "data") -> None:
    looks = {"color": _look.ink(0.42), "linewidths": 0, "zorder": 2}
    scatter(ax, sample(X, MOST_POINTS), s=_marker_area(ax, X), label=label, **looks)


def _frame_space(ax: Axes, X: Array) -> None:
    frame(ax, X, margin=0.25 * spread(X))


def _ems(ax: Any) -> float:
    """About how wide a panel will be, once the page is laid out."""
    return 72 * rcParams["figure.figsize"][0] / ax.get_gridspec().ncols / rcParams["font.size"]


def _draw_curve(ax: Axes, model: Fitted, **style: Any) -> None:
    if model._PLOT_TRIMMED:
        draw_mesh(ax, model.surface_.mesh(), **style)
    else:
        draw_surface(ax, model.surface_, **style)


def _draw_in_space(ax: Axes, model: Fitted) -> None:
    mesh = model.surface_.mesh(trim=model._PLOT_TRIMMED, resolution=RESOLUTION)
    alpha = None if model._PLOT_TRIMMED else 0.6  # a stray sheet must not hide the data
    draw_mesh(ax, mesh, rows=model.X_fit_, color=_look.colour(5), alpha=alpha, label="surface")


def _draw_clusters(ax: Axes, model: SurfaceClusterer) -> None:
    """As in the slides, support vectors are filled. Each cluster has its own marker."""
    X, labels = model.points_, model.point_labels_
    filled = np.zeros(len(X), dtype=bool)
    for rows, surface in _surfaces(model):
        filled[rows[surface.support_]] = True
        if X.shape[1] == 2:
            # The cut's curve winds round every point, and would hide them.
            layer = 4 if model.rule in RULES or follows_curves(model) else 2
            width = 0.6 * rcParams["lines.linewidth"]
            _draw_curve(ax, surface, label="surface", color=_look.ink(), linewidth=width, zorder=layer)
    area = (1.6 if X.shape[1] == 2 else 0.8) * _marker_area(ax, X)
    for label, marker in zip(np.unique(labels), cycle(MARKERS)):
        colour = _look.colour(DARK_AND_LIGHT[label % 6]) if label >= 0 else _look.ink(0.3)
        looks = {"marker": marker, "s": area, "edgecolors": colour, "linewidths": 0.4, "zorder": 3}
        scatter(ax, X[(labels == label) & ~filled], facecolors="none", **looks)
        scatter(ax, X[(labels == label) & filled], facecolors=colour, **looks)
    key = {"s": 12, "edgecolors": _look.ink(0.7), "linewidths": 0.5}
    scatter(ax, X[:0], facecolors="none", label="data, by cluster", **key)
    scatter(ax, X[:0], facecolors=_look.ink(0.7), label="support vectors", **key)


def _surfaces(model: SurfaceClusterer) -> Iterator[tuple[Indices, SurfaceEstimator]]:
    """The surfaces to show, and the rows of each.

    Under the smooth rule each cluster gets its own: a single f = 0 bends to join curves that pass close.
    """
    X = model.points_
    if not follows_curves(model) or X.shape[1] == 3:
        yield KDTree(X).query(model.surface_.X_fit_)[1], model.surface_  # the background was left out
        return
    for label in range(model.n_clusters_):
        rows = np.flatnonzero(model.point_labels_ == label)
        if len(rows) >= FEWEST_FOR_A_CURVE:
            yield rows, fit_unjudged(AutoSVML(), X[rows])


def _marker_area(ax: Axes, X: Array) -> float:
    """In square points: larger in a wide panel, and smaller among many."""
    return float(np.clip(3.8 * _ems(ax) / np.sqrt(len(X)), 2.5, 12))
