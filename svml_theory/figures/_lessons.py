"""What t, C and c do to the surface, and which links the slides' rule makes."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from .._clustering import SVMLC, linked_edges, linked_pairs, neighbour_graph
from .._estimators import SVML, CollapseWarning, fit_unjudged
from .._plotting import draw_surface, label_axes, scatter
from .._support import Array, synthetic
from . import _look
from ._captions import equation, outcome
from ._comparisons import circle
from ._page import Page
from ._panels import draw_rows, frame_plane

BASE: dict[str, Any] = {"C": 100, "sigma": 0.9, "t": 0.01, "shift": (0.5, 0)}
VARIED: dict[str, list[Any]] = {
    "t": [0.002, 0.01, 0.1],
    "C": [1, 100, 1e5],
    "shift": [(0, 0), (0.5, 0), (1, 0)],
}
MOST_LINKS = 60  # more would be a solid patch


def varied_models() -> dict[str, list[SVML]]:
    with warnings.catch_warnings(action="ignore", category=CollapseWarning):  # C = 1 shows it
        return {
            name: [fit_unjudged(SVML(**BASE | {name: value}), circle()) for value in row]
            for name, row in VARIED.items()
        }


def parameters() -> Page:
    page = Page.of(9, columns=3)
    models = [(name, model) for name, row in varied_models().items() for model in row]
    for ax, (name, model) in zip(page.axes, models, strict=True):
        setting = equation("c", str(model.shift)) if name == "shift" else equation(name, getattr(model, name))
        epsilon = equation("ε", round(model.solution_.epsilon, 2) + 0.0)
        _begin(ax, f"{setting}: {epsilon}{'' if len(model.support_) else ', collapsed'}", model.X_fit_)
        draw_surface(ax, model.surface_, model.surface_.tube, label="surface", **_look.line(0))
        scatter(ax, model.support_vectors_, s=5, color=_look.ink(), label="support vectors", zorder=3)
        c = model.solution_.instance.shift.points
        scatter(ax, c, marker="*", s=70, color=_look.colour(1), linewidths=0, label="c", zorder=4)
    page.label_outer()
    return page.finish()


class Links(NamedTuple):
    model: SVMLC
    kept: Array  # segments, of shape (count, 2, 2)
    cut: Array


def links() -> tuple[Links, Links]:
    """At Figure 2b's settings: over all pairs the links between the two arcs, and over neighbours all."""
    X, arc = synthetic.two_arcs(200)
    all_pairs, neighbours = (
        SVMLC(C=1e5, sigma=1.1, t=0.01, rule=rule).fit(X) for rule in ("all-pairs", "neighbours")
    )
    surface = neighbours.surface_.surface_
    across = np.array([(x, z) for x in X[arc == 0] for z in X[arc == 1]])
    crossing = linked_pairs(surface, across[:, 0], across[:, 1])
    graph = neighbour_graph(surface.X, neighbours.n_neighbors)
    edges = graph.points[np.c_[graph.first, graph.second]]
    kept = linked_edges(surface, surface.tube, graph)
    return Links(all_pairs, across[crossing], across[:0]), Links(neighbours, edges[kept], edges[~kept])


def clustering_rules() -> Page:
    page, (all_pairs, neighbours) = Page.of(2, shape=0.65), links()
    surface, stride = neighbours.model.surface_.surface_, len(all_pairs.kept) // MOST_LINKS
    left, right = page.axes
    shown = f"1 in {stride} of the {len(all_pairs.kept)} links between the arcs"
    _begin(left, f"Over all pairs, {outcome(all_pairs.model)}\n{shown}", surface.X)
    _begin(right, f"Over neighbours, {outcome(neighbours.model)}\nevery link", surface.X)
    for ax, kept, tube in ((left, all_pairs.kept[::stride], 0.0), (right, neighbours.kept, surface.tube)):
        draw_surface(ax, surface, tube, label="surface", color=_look.ink(), linewidth=0.9)
        ax.add_collection(LineCollection(list(kept), color=_look.colour(0), linewidth=0.35, label="links"))
    cut = _look.line(1, linestyle=":", zorder=4, label="edges that leave the tube")
    right.add_collection(LineCollection(list(neighbours.cut), **cut))
    page.label_outer()
    return page.finish()


def _begin(ax: Axes, title: str, X: Array) -> None:
    ax.set_title(title)
    frame_plane(ax, X)
    label_axes(ax, "xy")
    draw_rows(ax, X)
