"""Every figure of the manual, from fixed seeds and settings."""

from collections.abc import Callable
from pathlib import Path

from matplotlib import style
from matplotlib.figure import Figure
from tqdm import tqdm

from .._estimators import unjudged
from .._output import write_all
from .._plotting import figure_files
from . import _clusters, _surfaces, _theory

FIGURES: dict[str, Callable[[], Figure]] = {
    "figure-1a": lambda: _surfaces.draw(_surfaces.figure_1a()),
    "figure-1b": lambda: _surfaces.draw(_surfaces.figure_1b()),
    "figure-1c": lambda: _surfaces.draw(_surfaces.figure_1c()),
    "figure-2a": lambda: _clusters.draw(_clusters.figure_2a()),
    "figure-2b": lambda: _clusters.draw(_clusters.figure_2b()),
    "figure-2c": lambda: _clusters.draw(_clusters.figure_2c()),
    "parameters": lambda: _surfaces.draw_grid(_surfaces.parameters()),
    "clustering-rules": lambda: _clusters.draw_links(_clusters.links()),
    "lemma-2": _theory.lemma_2,
    "bound-8": _theory.bound_8,
    "proposition-2": _theory.proposition_2,
}


def write_figures(out: Path) -> list[Path]:
    out.mkdir(parents=True, exist_ok=True)
    files: dict[Path, bytes] = {}
    with style.context(["default", {"font.size": 9, "axes.titlesize": 10}]):  # not the user's own style
        for name, build in tqdm(FIGURES.items(), "figures", disable=None, leave=False):
            with unjudged():  # some figures are there to show a poor fit
                figure = build()
            files |= figure_files(figure, out / f"{name}.png") | figure_files(figure, out / f"{name}.pdf")
    write_all(files)
    return list(files)
