"""svml apply"""

from pathlib import Path

import click

from ._band import BandOptions, band_options
from ._mesh import MeshOptions, mesh_options
from ._options import INPUT, OUTPUT, DialectOptions, dialect_options, json_option


@click.command()
@click.argument("model_file", metavar="MODEL", type=INPUT)
@click.argument("file", type=INPUT)
@click.option("--out", type=OUTPUT, help="Write the rows with their distances and projections, as CSV.")
@mesh_options
@band_options
@json_option
@click.option(
    "--columns", multiple=True, metavar="A,B", help="In the model's order. [default: the model's names]"
)
@dialect_options
def apply(
    model_file: Path,
    file: Path,
    out: Path | None,
    meshing: MeshOptions,
    banding: BandOptions,
    as_json: bool,
    columns: tuple[str, ...],
    dialect: DialectOptions,
) -> int:
    """Measure the rows of FILE against a saved surface, project them onto it, and give their band.

    The columns are found by name or, with no header, by their places in the fit's own file. They are scaled
    as in the fit. The model is certified again, and the command exits with 1 if it is not optimal.

    \b
    Example:
      svml apply model.npz new.csv --out distances.csv
    """
    from .._files import check_targets, read_model, write_all
    from ._data import Data, with_caveat
    from ._results import conclude, in_fit_units, judged_at_the_end, measured, quality_report, scaler_of

    check_targets([out, meshing.mesh], [model_file, file])
    (model, source), files = read_model(model_file), dict[Path, bytes]()
    meshing.check(model.n_features_in_, model.surface_.dimension)
    names = ", ".join(model._columns or [f"{model.n_features_in_} columns"])
    with with_caveat(f"Say with --columns which are the model's {names}"):
        data = Data.load_for(model._columns, source, scaler_of(model), file, dialect, columns)

    optimal = model.solution_.certificate.optimal if hasattr(model, "solution_") else None
    about = {"estimator": type(in_fit_units(model)).__name__, "training_rows": len(model.X_fit_)}
    about |= {} if optimal is None else {"optimal": optimal}
    report = data.summary() | measured(data, model, banding, out, files)
    report["model"] = about | {"quality": quality_report(model)}
    with judged_at_the_end():
        report |= meshing.made(model, files)
    write_all(files)
    conclude(report, as_json, model)
    return 1 if optimal is False else 0
