"""Figure 2 of the slides, and the links that their rule makes. The data are our own."""

from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from .._clustering import (
    SVCL,
    SVMLC,
    KPCAClustering,
    SurfaceClusterer,
    linked_edges,
    linked_pairs,
    neighbour_graph,
)
from .._plotting import BLUE, COLOURS, MARKERS, VERMILION, draw_points, draw_surface, scatter
from .._support import Array, synthetic
from ._page import legend_below, side_by_side

ARCS, WHICH_ARC = synthetic.two_arcs(200, seed=0)
WINDOW: dict[str, Any] = {"xlim": (-2.2, 2.2), "ylim": (-1.5, 1.5), "aspect": "equal"}

Panels = dict[str, SurfaceClusterer]


def figure_2a() -> Panels:
    return {
        "Figure 2a: SVCL, C = 10000, σ = 0.35": SVCL(C=1e4, sigma=0.35, rule="all-pairs").fit(ARCS),
        "Ours: the same surface": SVCL(C=1e4, sigma=0.35, rule="neighbours").fit(ARCS),
    }


def figure_2b() -> Panels:
    printed: dict[str, Any] = {"C": 1e5, "sigma": 1.1, "t": 0.01}
    return {
        "Figure 2b: SVMLC, C = 100000, σ = 1.1, t = 0.01": SVMLC(rule="all-pairs", **printed).fit(ARCS),
        "Ours: the same surface": SVMLC(rule="neighbours", **printed).fit(ARCS),
    }


def figure_2c() -> Panels:
    """The caption gives no settings, so the first panel has the estimator's defaults and the σ of 2b."""
    return {
        "Figure 2c: KPCA, σ = 1.1": KPCAClustering(sigma=1.1, rule="all-pairs").fit(ARCS),
        "Ours: σ = 0.25, component 1": KPCAClustering(sigma=0.25, component=1).fit(ARCS),
    }


def _outcome(model: SurfaceClusterer) -> str:
    rule = "all pairs, as printed" if model.rule == "all-pairs" else "neighbours"
    return f"rule over {rule}: {model.n_clusters_} cluster{'s' * (model.n_clusters_ > 1)}"


def draw(panels: Panels) -> Figure:
    figure, axes = side_by_side(len(panels), height=4.2, width=4.6)
    for ax, (title, model) in zip(axes, panels.items(), strict=True):
        ax.set(title=f"{title}\n{_outcome(model)}", xlabel="x", ylabel="y", **WINDOW)
        draw_surface(ax, model.surface_.surface_, label="surface", color="black", linewidth=1.0)
        points = model.surface_.X_fit_
        labels, filled = model.predict(points), np.isin(np.arange(len(points)), model.surface_.support_)
        for label, marker, colour in zip(range(model.n_clusters_), cycle(MARKERS), cycle(COLOURS)):
            looks = {"marker": marker, "s": 18, "edgecolors": colour, "linewidths": 0.6, "zorder": 3}
            members = labels == label
            scatter(ax, points[members], facecolors="none", label=f"cluster {label}", **looks)
            scatter(ax, points[members & filled], facecolors=colour, **looks)
        ax.scatter([], [], s=18, color="0.3", label="filled: support vectors")
        legend_below(ax, columns=3)
    return figure


class Links(NamedTuple):
    model: SurfaceClusterer
    kept: Array  # segments, of shape (count, 2, 2)
    cut: Array


def links() -> tuple[Links, Links]:
    """Figure 2b's links: over all pairs those between the two arcs, and over neighbours all of them."""
    all_pairs, neighbours = figure_2b().values()
    surface = neighbours.surface_
    across = np.array([(x, z) for x in ARCS[WHICH_ARC == 0] for z in ARCS[WHICH_ARC == 1]])
    crossing = linked_pairs(surface.surface_, across[:, 0], across[:, 1])
    graph = neighbour_graph(surface.X_fit_, neighbours.n_neighbors)
    edges = graph.points[np.c_[graph.first, graph.second]]
    kept = linked_edges(surface.surface_, surface.surface_.tube, graph)
    return Links(all_pairs, across[crossing], across[:0]), Links(neighbours, edges[kept], edges[~kept])


def draw_links(both: tuple[Links, Links]) -> Figure:
    figure, axes = side_by_side(2, height=4.2, width=4.6)
    stride = len(both[0].kept) // 60
    shown = [
        (both[0].kept[::stride], f"links between the arcs (1 in {stride} of {len(both[0].kept)})"),
        (both[1].kept, "links"),
    ]
    for ax, (model, _, cut), (kept, name) in zip(axes, both, shown, strict=True):
        ax.set(title=f"SVMLC, {_outcome(model)}", xlabel="x", ylabel="y", **WINDOW)
        tube = model.surface_.surface_.tube if model.rule == "neighbours" else 0.0
        draw_surface(ax, model.surface_.surface_, tube, label="surface", color="black", linewidth=1.0)
        draw_points(ax, ARCS)
        ax.add_collection(LineCollection(list(kept), colors=BLUE, linewidths=0.5, label=name))
        if len(cut):
            looks: dict[str, Any] = {"colors": VERMILION, "linewidths": 1.6, "linestyles": ":", "zorder": 4}
            ax.add_collection(LineCollection(list(cut), label="edges that leave the tube", **looks))
        legend_below(ax, columns=2)
    return figure
