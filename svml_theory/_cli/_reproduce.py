"""svml figures and svml compare"""

from pathlib import Path
from typing import Any

import click

from ._options import FOLDER, dialect_options, exclude_option, json_option


@click.command()
@click.option("--out", type=FOLDER, default="svml-figures", help="The folder to write to.")
@json_option
def figures(out: Path, as_json: bool) -> None:
    """Draw the slides' figures and the manual's, as PNG and PDF.

    \b
    Example:
      svml figures --out my-figures
    """
    from .._figures import write_figures
    from .._output import json_text

    paths = [str(path) for path in write_figures(out)]
    click.echo(json_text({"files": paths}) if as_json else "\n".join(paths))


@click.command()
@click.option("--out", type=FOLDER, default="svml-compare", help="The folder for results; a rerun resumes.")
@click.option("--data", type=click.Path(exists=True, file_okay=False, path_type=Path), help="Your CSV files.")
@click.option("--label", help="Their column of classes. [default: the last]")
@exclude_option
@click.option("--quick", is_flag=True, help="A small trial run.")
@click.option("--jobs", default=-1, help="How many processes; -1 for one a core.")
@json_option
@dialect_options
def compare(
    out: Path, data: Path | None, label: str | None, quick: bool, jobs: int, as_json: bool, **options: Any
) -> None:
    """Repeat both experiments of the slides' Table 1.

    \b
    Examples:
      svml compare --quick
      svml compare --data my-tables --jobs 2
    """
    from .. import experiments
    from .._output import json_text
    from ..experiments import as_text
    from ._data import labelled_tables

    if jobs == 0:
        raise ValueError("--jobs must not be 0")
    if label and not data:
        raise ValueError("--label needs --data FOLDER")
    if data and out.resolve() == data.resolve():
        raise ValueError(f"--out must not be the --data folder: results in {data} could replace an input")
    datasets = labelled_tables(data, label, options) if data else None
    summary = experiments.compare(out, datasets, quick=quick, jobs=jobs)
    click.echo(json_text(summary) if as_json else f"{as_text(summary)}\n\nResults are in {out}")
