"""The figures of the theory manual, drawn from `geometry` and from fitted models."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle

from .. import geometry
from .._kernels import Linear
from .._problem import Instance
from .._solver import solve
from .._support import Array
from ._look import colour, ink
from ._page import Page

W = np.array([0.0, 1.0])  # every plane here is horizontal


def _draw_discs(ax: Axes, b: float, c: Array, R: float) -> None:
    ends = np.array([-1, 1]) * geometry.disc_radius(W, b, R)
    ax.plot(ends, [-b, -b], color=ink(0.45), linewidth=2, label="disc")
    for side, label in ((1, "its copies, shifted by ±c"), (-1, None)):
        ax.plot(ends + side * c[0], np.full(2, side * c[1] - b), color=ink(), linewidth=2, label=label)
    ax.annotate(
        "",
        (c[0], c[1] - b),
        (0, -b),
        arrowprops={"arrowstyle": "->", "shrinkA": 0, "shrinkB": 1, "color": ink()},
    )
    ax.annotate("c", (c[0] / 2, c[1] / 2 - b), (-8, 0), textcoords="offset points", va="center")
    ax.set(xlabel="along the plane", ylabel="along w", aspect="equal")


def _draw_circle(ax: Axes, height: float, radius: float, name: str, **looks: Any) -> None:
    ax.add_patch(Circle((0, height), radius, fill=False, label=name, **looks))


def lemma_2() -> Page:
    page = Page.of(2)
    cases = {
        "Lemma 2 holds for b = 0": (0.0, np.array([0.6, 0.8]), 2.0),
        "A counterexample: b = −1, c = (0, 1)": (-1.0, np.array([0.0, 1.0]), 2.0),
    }
    for ax, (title, (b, c, R)) in zip(page.axes, cases.items(), strict=True):
        _draw_discs(ax, b, c, R)
        _draw_circle(ax, 0, R, f"ball about the origin, R = {R:g}", color=ink(0.6), linestyle=":")
        least, printed = geometry.enclosing_radius(W, b, c, R), geometry.printed_radius(W, b, c, R)
        _draw_circle(ax, -b, least, "smallest ball", color=colour(0))
        _draw_circle(ax, -b, printed, "(5) as printed", color=colour(1), linestyle=(0, (4, 4)), lw=1.6)
        ax.plot(*geometry.farthest_point(W, b, c, R), "o", ms=4, color=colour(0), label="a farthest point")
        ax.set_title(f"{title}\nthe radius is {least:.3g}, and (5) gives {printed:.3g}")
        ax.set(xlim=(-3.6, 3.6), ylim=(-3.0, 4.2))
    page.label_outer()
    return page.finish()


def bound_8() -> Page:
    page = Page.of(3)
    p = np.linspace(0, 2.5, 251)
    for ax, D in zip(page.axes, (0.5, 1.0, 1.5), strict=True):
        m = np.array([geometry.largest_in_plane_shift(value, 1.0, D) for value in p])
        ax.plot(p, m, color=colour(0), label="the largest m")
        ax.fill_between(p, 0, m, where=m >= 0, color=ink(0.15), label="(8) holds")
        ax.plot(geometry.best_shift(1.0, D)[0], 0, "*", color=colour(1), markersize=9, label="best shift")
        ax.axhline(0, color=ink(0.5), linewidth=0.6)
        ax.set(title=f"RD = {D:g}, b = 0", xlabel="p / R", ylabel="m / R", aspect="equal")
        ax.set(xlim=(0, 2.5), ylim=(-0.15, 2.35), xticks=range(3), yticks=range(3))
    page.label_outer()
    return page.finish()


def fitted_tilt(m: float, p: float) -> float:
    """The angle, in degrees, by which hard-margin SVML tilts the disc [−1, 1] × {0} for c = (m, p)."""
    solution = solve(Instance([[-1, 0], [1, 0]], [m, p], 1.0, math.inf, Linear()))
    return math.degrees(math.atan2(*solution.decision_function(np.eye(2)) - solution.b))


def proposition_2() -> Page:
    page = Page.of(3)
    *planes, summary = page.axes
    for ax, m in zip(planes, (0.9, 1.6), strict=True):
        _draw_discs(ax, 0.0, np.array([m, 1.0]), 1.0)
        slope = -math.tan(math.radians(fitted_tilt(m, 1.0)))
        ax.axline((0, 0), slope=slope, color=colour(1), linestyle="--", label="widest margin")
        outcome = "comes back" if geometry.keeps_plane(W, 0, [m, 1], 1) else "tilts"
        ax.set(title=f"m = {m:g}R: the plane {outcome}", xlim=(-2.8, 2.8), ylim=(-2.2, 2.2))
    shifts = np.linspace(0, 2, 21)
    summary.plot(
        shifts, [fitted_tilt(m, 1.0) for m in shifts], "o-", color=colour(0), ms=2.5, label="fitted plane"
    )
    summary.axvline(0.5, color=ink(), linestyle=":", label="the printed threshold, R/2")
    summary.axvline(1.0, color=colour(1), linestyle="-.", label="the sharp threshold, r = R")
    summary.set(title="The tilt, for p = R and b = 0", xlabel="m / R", ylabel="degrees")
    return page.finish()
