"""The layout that the figures share."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine


def side_by_side(count: int, height: float, width: float = 4.3) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(width * count, height), layout=ConstrainedLayoutEngine(w_pad=0.1))
    return figure, list(figure.subplots(1, count, squeeze=False)[0])


def legend_below(ax: Axes, columns: int = 1) -> None:
    """Under the axis's label, so that it hides no branch of a surface."""
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, 0), borderaxespad=3.8, ncols=columns, frameon=False)
