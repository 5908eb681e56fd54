"""svml fit"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ._options import (
    INPUT,
    OUTPUT,
    DataOptions,
    InstanceOptions,
    PlotOptions,
    data_options,
    instance_options,
    json_option,
    plot_options,
)

if TYPE_CHECKING:
    from .._estimators import SVML
    from ._data import Data


@click.command()
@instance_options
@click.option("--out", type=OUTPUT, help="Write the rows with their distances and projections, as CSV.")
@click.option("--score", "unseen_file", type=INPUT, help="Score the surface on the rows of another file.")
@click.option("--score-out", type=OUTPUT, help="As --out, for those rows.")
@click.option("--save-alpha", type=OUTPUT, help="Write the 2n multipliers, as `svml certify` reads them.")
@plot_options
@json_option
@data_options
def fit(
    source: DataOptions,
    settings: InstanceOptions,
    picture: PlotOptions,
    out: Path | None,
    unseen_file: Path | None,
    score_out: Path | None,
    save_alpha: Path | None,
    as_json: bool,
) -> int:
    """Fit a surface to the rows of FILE, and certify it.

    Exits with 1 if the answer is not certified.

    \b
    Example:
      svml fit points.csv --sigma 0.9 --out distances.csv --plot surface.png
    """
    from .._output import check_targets, csv_bytes, figure_bytes, write_all
    from ._data import Data
    from ._model import estimator_for, report_on
    from ._pictures import surface_picture, view_of
    from ._report import show, stages

    plot = picture.plot
    if score_out and not unseen_file:
        raise ValueError("--score-out needs --score FILE")
    check_targets([out, score_out, save_alpha, plot], [source.file, unseen_file])
    data, files = Data.load(source), {}
    unseen = data.load_alike(unseen_file, source.dialect) if unseen_file else None
    view = view_of(data, picture.plot_columns) if plot else None

    with stages(4) as begin:
        begin("fitting")
        model = estimator_for(data, settings).fit(data.X)
        report = data.summary() | report_on(model.solution_)
        begin("projecting")
        if out:
            files[out] = _rows_with_distances(model, data, out.suffix)
        if save_alpha:
            files[save_alpha] = csv_bytes(["alpha"], model.solution_.alpha[:, None].tolist())
        begin("scoring")
        if unseen:
            distance = float(model.distance(unseen.X).mean())
            report["unseen"] = {
                "rows": len(unseen.X),
                "score": model.score(unseen.X),
                "mean_distance": distance,
            }
            if score_out:
                files[score_out] = _rows_with_distances(model, unseen, score_out.suffix)
        begin("plotting")
        if plot and view:
            files[plot] = figure_bytes(surface_picture(model, view), plot.suffix)
    write_all(files)
    show(report, as_json)
    return 0 if model.solution_.certificate.optimal else 1


def _rows_with_distances(model: "SVML", data: "Data", suffix: str) -> bytes:
    projection = model.project(data.X)
    feet = data.in_file_units(projection.points)
    return data.csv_with(
        [
            ("f", model.decision_function(data.X)),
            ("feature_distance", model.distance(data.X)),
            ("input_distance", projection.distance),
            *((f"projected_{name}", column) for name, column in zip(data.names, feet.T, strict=True)),
        ],
        suffix,
    )
