"""svml figures"""

from pathlib import Path

import click

from ._options import FOLDER, json_option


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
