"""The plots of `svml fit` and `svml cluster`, for data with any number of columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.decomposition import PCA

from .._estimators import SVML
from .._estimators._defaults import sample, spread
from .._estimators._plot import BLUE, draw_clusters, draw_points, frame, label_axes, scatter
from .._validation import Array, Indices
from ._data import Data, names_in


@dataclass(frozen=True)
class View:
    """Two axes through the data. `flatten` is None if they are simply its two columns."""

    names: list[str]
    flatten: Callable[[Array], Array] | None


def view_of(data: Data, wanted: Sequence[str]) -> View:
    names = [name + " (standardised)" * data.scaler.with_std for name in data.names]
    if wanted:
        positions = [data.table.position(name) for name in names_in(data.table, wanted)]
        if len(positions) != 2 or not set(positions) <= set(data.chosen):
            raise ValueError(f"--plot-columns takes two of the columns in use: {', '.join(data.names)}")
        pair = [data.chosen.index(position) for position in positions]
        if pair != list(range(len(names))):
            return View([names[k] for k in pair], lambda Z: Z[:, pair])
    if len(names) == 2:
        return View(names, None)
    if len(names) == 1:
        return View([names[0], ""], lambda Z: np.c_[Z, np.zeros(len(Z))])
    plane = PCA(2, svd_solver="full").fit(np.tile(data.X, (2, 1)) if len(data.X) == 1 else data.X)
    return View(["principal component 1", "principal component 2"], plane.transform)


def surface_picture(model: SVML, view: View) -> Figure:
    figure, ax = _blank()
    if view.flatten is None:
        label_axes(model.plot(ax), view.names)
        return figure
    # A surface in more dimensions has no curve in the plane, so show where the points land on it.
    feet = model.project(sample(model.X_fit_, 1000))
    draw_points(
        ax, view.flatten(model.X_fit_), view.flatten(model.support_vectors_) if len(model.support_) else None
    )
    if feet.converged.any():
        landed = view.flatten(feet.points[feet.converged])
        scatter(ax, landed, s=12, marker="+", linewidths=0.7, color=BLUE, label="projected onto the surface")
    _finish(ax, view.flatten(model.X_fit_), view.names)
    return figure


def cluster_picture(X: Array, labels: Indices, view: View) -> Figure:
    figure, ax = _blank()
    flat = view.flatten(X) if view.flatten else X
    draw_clusters(ax, flat, labels)
    _finish(ax, flat, view.names)
    return figure


def _blank() -> tuple[Figure, Axes]:
    figure = Figure(figsize=(6, 6), layout="constrained")
    return figure, figure.subplots()


def _finish(ax: Axes, flat: Array, names: list[str]) -> None:
    frame(ax, flat, margin=0.4 * spread(flat))
    label_axes(ax, names)
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, fontsize="small")
