"""Figure 1 of the slides, and what t, C and c do to the surface. The data are our own."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from .._estimators import OCSVM, SVML, CollapseWarning, KPCASurface, SurfaceEstimator
from .._plotting import BLUE, GREEN, PURPLE, VERMILION, draw_points, draw_surface, scatter
from .._support import synthetic
from ._page import legend_below, side_by_side

CIRCLE, LISSAJOUS = synthetic.circle(100, seed=0), synthetic.lissajous(100, seed=0)
SQUARE: dict[str, Any] = {"xlim": (-1.7, 1.7), "ylim": (-1.7, 1.7), "aspect": "equal"}

# The captions' line styles.
SOLID = {"color": BLUE, "linestyle": "-"}
DASHED = {"color": VERMILION, "linestyle": "--", "linewidth": 1.7}
THIN_DOTTED = {"color": "black", "linestyle": ":", "linewidth": 0.9}


class Curve(NamedTuple):
    label: str
    model: SurfaceEstimator
    style: dict[str, Any]


Panels = dict[str, list[Curve]]


def _ocsvm(model: OCSVM) -> Curve:
    return Curve(f"OCSVM: C = {model.C:g}, σ = {model.sigma:g}", model, SOLID)


def _svml(model: SVML, style: dict[str, Any] = DASHED) -> Curve:
    c = "({:.2g}, {:.2g})".format(*model.solution_.instance.c)
    return Curve(f"SVML: C = {model.C:g}, σ = {model.sigma:g}, t = {model.t:g}, c = {c}", model, style)


def _kpca(model: KPCASurface) -> Curve:
    return Curve(f"KPCA: σ = {model.sigma:g}, component {model.component_}", model, THIN_DOTTED)


def figure_1a() -> Panels:
    """The caption gives no c and no component, so the first panel has the estimators' defaults."""
    ocsvm = _ocsvm(OCSVM(C=1, sigma=0.9).fit(CIRCLE))
    return {
        "Figure 1a: the printed settings": [
            ocsvm,
            _svml(SVML(C=100, sigma=0.9, t=0.01).fit(CIRCLE)),
            _kpca(KPCASurface(sigma=0.9).fit(CIRCLE)),
        ],
        "Ours: c at the centre, another component": [
            ocsvm,
            _svml(SVML(C=100, sigma=0.9, t=0.01, shift=[0, 0]).fit(CIRCLE)),
            _kpca(KPCASurface(sigma=0.9, component=9).fit(CIRCLE)),
        ],
    }


def figure_1b() -> Panels:
    ocsvm = _ocsvm(OCSVM(C=1000, sigma=0.5).fit(LISSAJOUS))
    return {
        "Figure 1b: the printed settings": [
            ocsvm,
            _svml(SVML(C=1e5, sigma=0.8, t=0.01).fit(LISSAJOUS)),
            _kpca(KPCASurface(sigma=0.5).fit(LISSAJOUS)),
        ],
        "Ours: wider kernels, a smaller C": [
            ocsvm,
            _svml(SVML(C=1000, sigma=1.5, t=0.01).fit(LISSAJOUS)),
            _kpca(KPCASurface(sigma=3, component=16).fit(LISSAJOUS)),
        ],
    }


def figure_1c() -> Panels:
    random_shifts = np.random.default_rng(0).uniform(-1, 1, (3, 2)).round(2)
    centred, *others = (SVML(C=100, sigma=0.9, t=0.01, shift=c).fit(CIRCLE) for c in [[0, 0], *random_shifts])
    styles = [
        DASHED | {"color": colour, "linewidth": width}
        for colour, width in ((VERMILION, 2.0), (GREEN, 1.3), (PURPLE, 0.7))
    ]
    return {"Figure 1c: c = 0, and three random c": [_svml(centred, SOLID), *map(_svml, others, styles)]}


def draw(panels: Panels) -> Figure:
    figure, axes = side_by_side(len(panels), height=5.4)
    for ax, (title, curves) in zip(axes, panels.items(), strict=True):
        ax.set(title=title, xlabel="x", ylabel="y", **SQUARE)
        for curve in curves:
            draw_surface(ax, curve.model.surface_, label=curve.label, **curve.style)
        draw_points(ax, curves[0].model.X_fit_)
        legend_below(ax)
    return figure


def parameters() -> dict[str, list[SVML]]:
    """One row for each parameter, the others being C = 100, σ = 0.9, t = 0.01 and c = (0.5, 0)."""
    values: dict[str, list[Any]] = {
        "t": [0.002, 0.01, 0.1],
        "C": [1, 100, 1e5],
        "shift": [[0, 0], [0.5, 0], [1, 0]],
    }
    base: dict[str, Any] = {"C": 100, "sigma": 0.9, "t": 0.01, "shift": [0.5, 0]}
    with warnings.catch_warnings(action="ignore", category=CollapseWarning):  # C = 1 is there to show it
        return {
            name: [SVML(**base | {name: value}).fit(CIRCLE) for value in row] for name, row in values.items()
        }


def draw_grid(rows: dict[str, list[SVML]]) -> Figure:
    figure = Figure(figsize=(8.6, 9.4), layout="constrained")
    grid = figure.subplots(len(rows), 3, sharex=True, sharey=True)
    for axes, (name, models) in zip(grid, rows.items(), strict=True):
        for ax, model in zip(axes, models, strict=True):
            setting = f"c = {tuple(model.shift)}" if name == "shift" else f"{name} = {getattr(model, name):g}"
            collapsed = "" if len(model.support_) else ", collapsed"
            ax.set(
                title=f"{setting}: ε = {round(model.solution_.epsilon, 2) + 0.0:g}{collapsed}",
                xlabel="x",
                ylabel="y",
                **SQUARE,
            )
            ax.label_outer()
            draw_surface(ax, model.surface_, model.surface_.tube, label="surface", color=BLUE)
            draw_points(ax, model.X_fit_, model.support_vectors_)
            c = model.solution_.instance.c[None]
            scatter(ax, c, marker="*", s=130, color=VERMILION, edgecolors="white", label="c", zorder=4)
    figure.suptitle("One parameter at a time, from C = 100, σ = 0.9, t = 0.01 and c = (0.5, 0)")
    with_tube = grid[0, 2]
    figure.legend(*with_tube.get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False)
    return figure
