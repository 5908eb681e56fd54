"""The plots of `svml fit` and `svml cluster`, for data with any number of columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.decomposition import PCA

from .._estimators import SurfaceEstimator
from .._plotting import BLUE, axis_for, draw_clusters, draw_points, legend_above, scatter
from .._support import Array, Indices, sample
from .._surface import Surface
from ._data import Data, names_in


@dataclass(frozen=True)
class View:
    """Two or three axes through the data."""

    names: list[str]
    flatten: Callable[[Array], Array]


def view_of(data: Data, wanted: Sequence[str], most: int = 2) -> View:
    """The columns asked for; or all, if there are at most so many; or two principal components."""
    names = [name + " (standardised)" * data.scaler.with_std for name in data.names]
    if wanted:
        positions = [data.table.position(name) for name in names_in(data.table, wanted)]
        if len(positions) != 2 or len(set(positions) & set(data.chosen)) != 2:
            raise ValueError(f"--plot-columns takes two of the columns in use: {', '.join(data.names)}")
        pair = [data.chosen.index(position) for position in positions]
        return View([names[k] for k in pair], lambda Z: Z[:, pair])
    if len(names) == 1:
        return View([names[0], ""], lambda Z: np.c_[Z, np.zeros(len(Z))])
    if len(names) <= most:
        return View(names, lambda Z: Z)
    plane = PCA(2, svd_solver="full").fit(np.tile(data.X, (2, 1)) if len(data.X) == 1 else data.X)
    return View(["principal component 1", "principal component 2"], plane.transform)


def surface_picture(model: SurfaceEstimator, view: View) -> Figure:
    flat, surface = view.flatten(model.X_fit_), model.surface_
    figure, ax = _new_axis(view)
    if model.n_features_in_ == len(view.names):
        # The view at most swaps two columns, and each kernel of the command line treats them alike.
        centres, rows = view.flatten(surface.centres), view.flatten(surface.X)
        surface = Surface(surface.kernel, centres, surface.weights, surface.intercept, rows, surface.tube)
        surface.plot(ax, trim=model._PLOT_TRIMMED, names=view.names, support_vectors=flat[model.support_])
        return figure
    # The surface has no curve in this plane, so show where the points land on it.
    axis_for(flat, view.names, ax)
    feet = surface.project(sample(model.X_fit_, 1000))
    if feet.converged.any():
        looks = {"s": 12, "marker": "+", "linewidths": 0.7, "color": BLUE, "zorder": 4}
        scatter(ax, view.flatten(feet.points[feet.converged]), label="projected onto the surface", **looks)
    draw_points(ax, flat, flat[model.support_])
    legend_above(ax)
    return figure


def cluster_picture(X: Array, labels: Indices, view: View) -> Figure:
    flat = view.flatten(X)
    figure, ax = _new_axis(view)
    draw_clusters(axis_for(flat, view.names, ax), flat, labels)
    legend_above(ax)
    return figure


def _new_axis(view: View) -> tuple[Figure, Axes]:
    in_space = len(view.names) == 3  # then wider, for labels that the layout does not count
    figure = Figure(figsize=(7.5 if in_space else 6, 6), layout="constrained")
    return figure, figure.add_subplot(projection="3d" if in_space else None)
