"""The figures of the theory manual, drawn from `geometry` and from fitted models."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from .. import geometry
from .._kernels import Linear
from .._plotting import BLUE, TUBE, VERMILION
from .._problem import Instance
from .._solver import solve
from .._support import Array
from ._page import legend_below, side_by_side

W = np.array([0.0, 1.0])  # every plane here is horizontal


def _draw_discs(ax: Axes, b: float, c: Array, R: float) -> None:
    ends = np.array([-1, 1]) * geometry.disc_radius(W, b, R)
    ax.plot(ends, [-b, -b], color="0.55", linewidth=3, label="disc")
    for side, label in ((1, "its copies, shifted by ±c"), (-1, None)):
        ax.plot(ends + side * c[0], np.full(2, side * c[1] - b), color="black", linewidth=3, label=label)
    ax.annotate("", (c[0], c[1] - b), (0, -b), arrowprops={"arrowstyle": "->", "shrinkA": 0, "shrinkB": 1})
    ax.annotate("c", (c[0] / 2, c[1] / 2 - b), (-9, 1), textcoords="offset points")
    ax.set(xlabel="along the plane", ylabel="along w", aspect="equal")


def _draw_circle(ax: Axes, height: float, radius: float, name: str, **looks: Any) -> None:
    ax.add_patch(Circle((0, height), radius, fill=False, label=f"{name} = {radius:.3g}", **looks))


def lemma_2() -> Figure:
    figure, axes = side_by_side(2, height=4.9)
    cases = {
        "Lemma 2 holds for b = 0": (0.0, np.array([0.6, 0.8]), 2.0),
        "A counterexample: b = −1, c = (0, 1)": (-1.0, np.array([0.0, 1.0]), 2.0),
    }
    for ax, (title, (b, c, R)) in zip(axes, cases.items(), strict=True):
        _draw_discs(ax, b, c, R)
        _draw_circle(ax, 0, R, "ball about the origin, R", color="0.4", linestyle=":")
        _draw_circle(ax, -b, geometry.enclosing_radius(W, b, c, R), "smallest ball, $R_n$", color=BLUE)
        printed = geometry.printed_radius(W, b, c, R)
        _draw_circle(ax, -b, printed, "(5) as printed, $R_n$", color=VERMILION, linestyle=(0, (4, 4)), lw=2)
        ax.plot(*geometry.farthest_point(W, b, c, R), "o", color=BLUE, label="a farthest point")
        ax.set(title=title, xlim=(-3.6, 3.6), ylim=(-3.0, 4.2))
        legend_below(ax, columns=2)
    return figure


def bound_8() -> Figure:
    figure, axes = side_by_side(3, height=3.9, width=3.2)
    p = np.linspace(0, 2.5, 251)
    for ax, D in zip(axes, (0.5, 1.0, 1.5), strict=True):
        m = np.array([geometry.largest_in_plane_shift(value, 1.0, D) for value in p])
        ax.plot(p, m, color=BLUE, label="the largest m")
        ax.fill_between(p, 0, m, where=m >= 0, color=TUBE, label="(8) holds")
        ax.plot(geometry.best_shift(1.0, D)[0], 0, "*", color=VERMILION, markersize=12, label="best shift")
        ax.axhline(0, color="0.5", linewidth=0.6)
        ax.set(title=f"RD = {D:g}", xlabel="p / R", ylabel="m / R", aspect="equal")
        ax.set(xlim=(0, 2.5), ylim=(-0.15, 2.35))
    figure.suptitle("The shifts that (8) allows, for b = 0")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    return figure


def fitted_tilt(m: float, p: float) -> float:
    """The angle, in degrees, by which hard-margin SVML tilts the disc [−1, 1] × {0} for c = (m, p)."""
    solution = solve(Instance([[-1, 0], [1, 0]], [m, p], 1.0, math.inf, Linear()))
    return math.degrees(math.atan2(*solution.decision_function(np.eye(2)) - solution.b))


def proposition_2() -> Figure:
    figure, (*planes, summary) = side_by_side(3, height=3.9, width=3.4)
    for ax, m in zip(planes, (0.9, 1.6), strict=True):
        _draw_discs(ax, 0.0, np.array([m, 1.0]), 1.0)
        slope = -math.tan(math.radians(fitted_tilt(m, 1.0)))
        ax.axline((0, 0), slope=slope, color=VERMILION, linestyle="--", label="widest margin")
        outcome = "comes back" if geometry.keeps_plane(W, 0, [m, 1], 1) else "tilts"
        ax.set(title=f"m = {m:g}R: the plane {outcome}", xlim=(-2.8, 2.8), ylim=(-2.2, 2.2))
        legend_below(ax)
    shifts = np.linspace(0, 2, 21)
    summary.plot(shifts, [fitted_tilt(m, 1.0) for m in shifts], "o-", color=BLUE, ms=3, label="fitted plane")
    summary.axvline(0.5, color="black", linestyle=":", label="the printed threshold, R/2")
    summary.axvline(1.0, color=VERMILION, linestyle="-.", label="the sharp threshold, r = R")
    summary.set(title="The tilt, for p = R and b = 0", xlabel="m / R", ylabel="degrees", box_aspect=2.2 / 2.8)
    legend_below(summary)
    return figure
