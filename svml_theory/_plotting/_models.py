"""Whole pictures of a surface with its data, or of clusters."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.lines import Line2D

from .._support import Array, Indices, spread
from ._axes import axis_for, draw_clusters, draw_points, frame, legend_above
from ._plane import draw_curves, draw_surface
from ._space import draw_triangles

RESOLUTION = 60  # of a mesh in space: finer triangles would be smaller than a pixel or two


class MeshLike(Protocol):
    @property
    def vertices(self) -> Array: ...
    @property
    def cells(self) -> Indices: ...
    def curves(self) -> list[Array]: ...


def draw_mesh(ax: Axes, mesh: MeshLike, **style: Any) -> None:
    if mesh.cells.shape[1] == 2:
        draw_curves(ax, mesh.curves(), **style)
    else:
        draw_triangles(ax, mesh.vertices[mesh.cells], **style)


def plot_surface(
    surface: Any,
    ax: Axes | None = None,
    *,
    trim: bool = False,
    names: Sequence[str] | None = None,
    support_vectors: Array | None = None,
    legend: bool = True,
    data_style: dict[str, Any] | None = None,
    **style: Any,
) -> Axes:
    """What `Surface.plot` draws."""
    X, style = surface.X, {"label": "surface"} | style
    ax = axis_for(X, names, ax)
    if X.shape[1] == 3:
        mesh = surface.mesh(trim=trim, resolution=RESOLUTION)
        frame(ax, np.vstack([X, mesh.vertices]), margin=0.08 * spread(X))
        style = {"alpha": None if trim else 0.6} | style  # a stray sheet must not hide the data
        draw_mesh(ax, mesh, rows=X if data_style is None else None, **style)
    elif trim:
        draw_mesh(ax, surface.mesh(), **style)
    else:
        draw_surface(ax, surface, surface.tube, **style)
    if X.shape[1] == 2 or data_style is not None:
        draw_points(ax, X, support_vectors, **data_style or {})
    if legend:
        legend_above(ax)
    return ax


def plot_clusters(
    surface: Any,
    X: Array,
    labels: Indices,
    names: Sequence[str] | None = None,
    ax: Axes | None = None,
    *,
    trim: bool = False,
    legend: bool = True,
    data_style: dict[str, Any] | None = None,
    **style: Any,
) -> Axes:
    """The points by cluster; in the plane, over the curve of `surface`, to which `style` applies."""
    ax = axis_for(X, names, ax)
    style = {"label": "surface", "color": "0.3", "linewidth": 0.7} | normalize_kwargs(style, Line2D)
    if X.shape[1] == 2 and trim:
        draw_mesh(ax, surface.mesh(), **{"zorder": 4} | style)  # it runs through the points, not round them
    elif X.shape[1] == 2:
        draw_surface(ax, surface, 0.0, **style)
    draw_clusters(ax, X, labels, **data_style or {})
    if legend:
        legend_above(ax)
    return ax
