"""The critical-difference diagram."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .. import ranks
from .._plotting import COLOURS, MARKERS
from ._tables import title_of


def critical_differences(summary: dict[str, Any]) -> Figure:
    N = len(summary["datasets"])
    difference = ranks.critical_difference(3, N)
    figure = Figure(figsize=(9, 6), layout="constrained")
    for ax, row in zip(figure.subplots(3, 2).ravel(), summary["rows"], strict=True):
        _draw(ax, row, difference)
    figure.suptitle(
        f"Average ranks over {N} data sets; 1 is best\n"
        f"A bar joins methods that are within the critical difference, {difference:.2f} (Nemenyi, 5%)"
    )
    return figure


def indistinguishable(average: list[float], difference: float) -> list[tuple[float, float]]:
    """The longest runs of ranks that span no more than the difference."""
    runs = [(low, max(r for r in average if r <= low + difference)) for low in sorted(set(average))]
    longest = {high: low for low, high in reversed(runs)}
    return sorted((low, high) for high, low in longest.items() if sum(low <= r <= high for r in average) > 1)


def _draw(ax: Axes, row: dict[str, Any], difference: float) -> None:
    average = [row["rs1"], row["rs2"], row["rs3"]]
    for k, (method, rank) in enumerate(zip(row["methods"], average, strict=True)):
        height, side = 4 - k, -1 if rank > 2.3 else 1
        ax.plot([rank, rank], [0, height], color=COLOURS[k], marker=MARKERS[k], markevery=[1], linewidth=1)
        ax.text(
            rank + 0.05 * side,
            height,
            f"{method} {rank:.2f}",
            ha="left" if side > 0 else "right",
            va="center",
            bbox={"color": "white", "pad": 1},
        )
    for level, run in enumerate(indistinguishable(average, difference)):
        ax.plot(run, [0.5 + 0.5 * level] * 2, color="black", linewidth=4)
    experiment = "Manifold learning" if row["experiment"] == "manifold" else "Clustering"
    ax.set(xlim=(0.9, 3.1), ylim=(0, 4.7), xticks=[1, 1.5, 2, 2.5, 3], yticks=[])
    ax.set_title(f"{experiment}: {title_of(row)}", fontsize="medium")
    ax.spines[["left", "right", "top"]].set_visible(False)
