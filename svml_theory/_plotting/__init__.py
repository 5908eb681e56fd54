"""Pictures of points and surfaces. It imports no surface or estimator, so that each can offer `plot`."""

from ._axes import (
    BLUE,
    COLOURS,
    GREEN,
    MARKERS,
    PURPLE,
    VERMILION,
    axis_for,
    draw_clusters,
    draw_points,
    frame,
    label_axes,
    legend_above,
    scatter,
)
from ._models import draw_mesh, plot_clusters, plot_surface
from ._plane import TUBE, draw_surface
from ._saving import check_format, figure_files

__all__ = [
    "BLUE",
    "COLOURS",
    "GREEN",
    "MARKERS",
    "PURPLE",
    "TUBE",
    "VERMILION",
    "axis_for",
    "check_format",
    "draw_clusters",
    "draw_mesh",
    "draw_points",
    "draw_surface",
    "figure_files",
    "frame",
    "label_axes",
    "legend_above",
    "plot_clusters",
    "plot_surface",
    "scatter",
]
