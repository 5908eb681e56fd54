"""A figure's width and style."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from typing import Any

import matplotlib.style
from matplotlib import rcParams
from matplotlib.colors import to_hex, to_rgb
from matplotlib.rcsetup import cycler

from .._plotting import COLOURS

OneStyle = str | PathLike[str] | Mapping[str, Any]
Style = OneStyle | Sequence[OneStyle] | None

WIDTHS = {"column": "85mm", "page": "175mm"}
PER_INCH = {"in": 1, "": 1, "cm": 2.54, "mm": 25.4, "pt": 72.27, "bp": 72}  # pt is TeX's, as in \columnwidth
NARROWEST, WIDEST = 2.0, 40.0  # inches: what holds a panel with its labels, and a poster
LINES = 6  # the looks that `line` has

PRINT: dict[str, Any] = {
    "font.size": 8,
    "axes.titlesize": "medium",
    "axes.titlepad": 4,
    "axes.labelpad": 2,
    "axes.linewidth": 0.6,
    "axes.prop_cycle": cycler(color=COLOURS),
    "grid.linewidth": 0.4,
    "lines.linewidth": 1.1,
    "legend.frameon": False,
    "legend.fontsize": 7,
    "legend.handlelength": 2.4,
    "legend.columnspacing": 1.2,
    "legend.borderaxespad": 0,
    **{f"{axis}tick.labelsize": 7 for axis in "xy"},
    **{f"{axis}tick.major.{size}": 2 for axis in "xy" for size in ("size", "pad")},
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
}


def inches(width: float | str) -> float:
    text = str(width).strip().lower()
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+) *([a-z]*)", WIDTHS.get(text, text))
    if not match or match[2] not in PER_INCH:
        raise ValueError(
            f"width must be column, page, or a length in mm, cm, in, pt or bp such as 84mm, not {width!r}"
        )
    length = float(match[1]) / PER_INCH[match[2]]
    if not NARROWEST <= length <= WIDEST:
        hint = "" if match[2] else "; a number with no unit is in inches"
        raise ValueError(f"width must be from {NARROWEST:g} to {WIDEST:g} inches, but {text} is not{hint}")
    return length


@contextmanager
def look(width: float | str, style: Style) -> Iterator[None]:
    """Matplotlib's settings for a figure: its defaults, then ours for print, then the style's."""
    styles = [] if style is None else [style] if isinstance(style, str | PathLike | Mapping) else style
    with matplotlib.style.context(["default", PRINT]):
        for each in styles:
            try:
                matplotlib.style.use(each)  # type: ignore[arg-type]
            except OSError:
                known = ", ".join(matplotlib.style.available)
                raise ValueError(f"the style {each} is neither a readable file nor one of {known}") from None
        rcParams["figure.figsize"] = inches(width), 1
        yield


def colour(index: int) -> str:
    """The style's own, fixed now: "C0" would be looked up when the style is gone."""
    return to_hex(f"C{index}")


def ink(strength: float = 1.0) -> str:
    """The colour of text, thinned with that of the background. EPS has no transparency."""
    text, paper = to_rgb(rcParams["text.color"]), to_rgb(to_hex(rcParams["axes.facecolor"]))
    red, green, blue = (
        strength * dark + (1 - strength) * light for dark, light in zip(text, paper, strict=True)
    )
    return to_hex((red, green, blue))


def line(index: int, **changes: Any) -> dict[str, Any]:
    """The captions' solid, dashed and thin dotted lines, and three more. No two are alike in grey."""
    width = rcParams["lines.linewidth"]
    lines: list[dict[str, Any]] = [
        {"color": colour(0), "linestyle": "-", "linewidth": width},
        {"color": colour(1), "linestyle": "--", "linewidth": 1.2 * width},
        {"color": ink(), "linestyle": ":", "linewidth": 0.8 * width},
        {"color": colour(2), "linestyle": "-.", "linewidth": 0.8 * width},
        {"color": ink(), "linestyle": "-", "linewidth": 0.4 * width},
        {"color": colour(4), "linestyle": ":", "linewidth": 2 * width},
    ]
    return lines[index] | changes
