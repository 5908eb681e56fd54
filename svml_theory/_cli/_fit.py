"""svml fit"""

from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from ._mesh import MeshOptions, mesh_options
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
    from .._learned import AutoSVML

SET_BY_HAND = ("sigma", "t", "C")  # --auto chooses these unless they are given, and all other settings always


@click.command()
@click.option(
    "--auto", is_flag=True, help="Learn the shift, and choose sigma, t and C unless they are given."
)
@instance_options
@click.option("--tol", default=1e-6, help="The largest relative gap that counts as optimal.")
@click.option("--out", type=OUTPUT, help="Write the rows with their distances and projections, as CSV.")
@mesh_options
@click.option("--save", type=OUTPUT, help="Write the model as .npz, for `svml apply`.")
@click.option("--score", "unseen_file", type=INPUT, help="Score the surface on the rows of another file.")
@click.option("--score-out", type=OUTPUT, help="As --out, for those rows.")
@click.option("--save-alpha", type=OUTPUT, help="Write the 2n multipliers, as `svml certify` reads them.")
@click.option("--bounds", "with_bounds", is_flag=True, help="Report the slides' bounds for this fit.")
@click.option("--verbose", is_flag=True, help="Show the fit's progress on standard error.")
@plot_options
@json_option
@data_options
def fit(
    source: DataOptions,
    settings: InstanceOptions,
    meshing: MeshOptions,
    picture: PlotOptions,
    auto: bool,
    tol: float,
    out: Path | None,
    save: Path | None,
    unseen_file: Path | None,
    score_out: Path | None,
    save_alpha: Path | None,
    with_bounds: bool,
    verbose: bool,
    as_json: bool,
) -> int:
    """Fit a surface to the rows of FILE, certify it, and say how well it follows them.

    Exits with 1 if the answer is not certified. A poor fit gets a warning.

    \b
    Examples:
      svml fit points.csv --auto --mesh curve.svg --save model.npz
      svml fit points.csv --sigma 0.9 --out distances.csv --plot surface.png
    """
    from .._bounds import bounds
    from .._estimators import Standardized
    from .._files import check_targets, csv_bytes, model_bytes, write_all
    from .._plotting import figure_files
    from ._data import Data, with_caveat
    from ._model import estimator_for, report_on
    from ._pictures import surface_picture, view_of
    from ._report import stages
    from ._results import conclude, judged_at_the_end, measured, quality_report

    plot = picture.plot
    if score_out and not unseen_file:
        raise ValueError("--score-out needs --score FILE")
    if auto and save_alpha:
        raise ValueError(
            "--save-alpha cannot go with --auto: `svml certify` takes no learned shift. Use --save"
        )
    check_targets([out, score_out, save_alpha, plot, save, meshing.mesh], [source.file, unseen_file])
    data, files = Data.load(source), dict[Path, bytes]()
    unseen = None
    if unseen_file:
        dialect = replace(source.dialect, omit_lines=())
        with with_caveat("For options that suit this file alone, use `svml fit --save` and `svml apply`"):
            unseen = Data.load_for(data.own_names, data.source, data.scaler, unseen_file, dialect)
    view = view_of(data, picture.plot_columns, most=3) if plot else None
    meshing.check(len(data.names))
    model: SVML | AutoSVML = _learner(settings) if auto else estimator_for(data, settings)

    with stages(5) as begin, judged_at_the_end():
        begin("fitting")
        model.set_params(tol=tol, verbose=verbose).fit(data.X)
        in_file_units: Any = model._with_columns(data.own_names)
        if source.standardize:
            in_file_units = Standardized(in_file_units, data.scaler.mean_, data.scaler.scale_)
        report = data.summary() | report_on(model.solution_)
        if auto:
            report["certificate"]["rows"] = model.solution_.instance.n
        report["quality"] = quality_report(in_file_units)
        if with_bounds:
            found = bounds(model.solution_)
            report["bounds"] = found.as_dict() if as_json else str(found)
        if save:
            files[save] = model_bytes(in_file_units, data.source)
        if save_alpha:
            files[save_alpha] = csv_bytes(["alpha"], model.solution_.alpha[:, None].tolist())
        begin("projecting")
        if out:
            measured(data, model, out, files)
        begin("meshing")
        report |= meshing.made(in_file_units, files)
        begin("scoring")
        if unseen:
            report["unseen"] = {"rows": len(unseen.X), "score": model.score(unseen.X)}
            report["unseen"] |= measured(unseen, model, score_out, files)
        begin("plotting")
        if plot and view:
            files |= figure_files(surface_picture(model, view), plot)
    write_all(files)
    conclude(report, as_json, in_file_units)
    return 0 if model.solution_.certificate.optimal else 1


def _learner(settings: InstanceOptions) -> "AutoSVML":
    from .._learned import AutoSVML

    source = click.get_current_context().get_parameter_source
    given = {
        name: value for name, value in asdict(settings).items() if source(name) != ParameterSource.DEFAULT
    }
    if unwanted := [name.replace("_", "-") for name in given if name not in SET_BY_HAND]:
        raise ValueError(
            f"--{unwanted[0]} cannot go with --auto, which has its own kernel and learns the shift"
        )
    return AutoSVML(**given)
