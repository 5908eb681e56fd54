"""The plots of `svml fit` and `svml cluster`, for data with any number of columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.decomposition import PCA

from .._estimators import SVML
from .._plotting import BLUE, draw_clusters, draw_points, draw_surface, frame, label_axes, scatter
from .._support import Array, Indices, sample, spread
from ._data import Data, names_in


@dataclass(frozen=True)
class View:
    """Two axes through the data."""

    names: list[str]
    flatten: Callable[[Array], Array]


def view_of(data: Data, wanted: Sequence[str]) -> View:
    names = [name + " (standardised)" * data.scaler.with_std for name in data.names]
    if wanted:
        positions = [data.table.position(name) for name in names_in(data.table, wanted)]
        if len(positions) != 2 or len(set(positions) & set(data.chosen)) != 2:
            raise ValueError(f"--plot-columns takes two of the columns in use: {', '.join(data.names)}")
        pair = [data.chosen.index(position) for position in positions]
        return View([names[k] for k in pair], lambda Z: Z[:, pair])
    if len(names) == 2:
        return View(names, lambda Z: Z)
    if len(names) == 1:
        return View([names[0], ""], lambda Z: np.c_[Z, np.zeros(len(Z))])
    plane = PCA(2, svd_solver="full").fit(np.tile(data.X, (2, 1)) if len(data.X) == 1 else data.X)
    return View(["principal component 1", "principal component 2"], plane.transform)


def surface_picture(model: SVML, view: View) -> Figure:
    flat = view.flatten(model.X_fit_)
    figure, ax = _framed(flat, view.names)
    if model.n_features_in_ == 2:  # the view at most swaps the columns, so it is its own inverse
        draw_surface(
            ax, lambda Z: model.surface_(view.flatten(Z)), model.surface_.tube, label="surface", color=BLUE
        )
    else:  # the surface has no curve in the plane, so show where the points land on it
        feet = model.project(sample(model.X_fit_, 1000))
        if feet.converged.any():
            looks = {"s": 12, "marker": "+", "linewidths": 0.7, "color": BLUE, "zorder": 4}
            scatter(
                ax, view.flatten(feet.points[feet.converged]), label="projected onto the surface", **looks
            )
    draw_points(ax, flat, flat[model.support_])
    _legend(ax)
    return figure


def cluster_picture(X: Array, labels: Indices, view: View) -> Figure:
    flat = view.flatten(X)
    figure, ax = _framed(flat, view.names)
    draw_clusters(ax, flat, labels)
    _legend(ax)
    return figure


def _framed(flat: Array, names: list[str]) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(6, 6), layout="constrained")
    ax = figure.subplots()
    frame(ax, flat, margin=0.4 * spread(flat))
    label_axes(ax, names)
    return figure, ax


def _legend(ax: Axes) -> None:
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, fontsize="small")
