"""Pictures of points and surfaces. It knows no estimator, so that each can offer `plot`."""

from ._plane import (
    BLUE,
    COLOURS,
    GREEN,
    MARKERS,
    PURPLE,
    TUBE,
    VERMILION,
    draw_clusters,
    draw_points,
    draw_surface,
    frame,
    label_axes,
    plot_clusters,
    plot_surface,
    scatter,
)

__all__ = [
    "BLUE",
    "COLOURS",
    "GREEN",
    "MARKERS",
    "PURPLE",
    "TUBE",
    "VERMILION",
    "draw_clusters",
    "draw_points",
    "draw_surface",
    "frame",
    "label_axes",
    "plot_clusters",
    "plot_surface",
    "scatter",
]
