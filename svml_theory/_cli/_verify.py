"""svml verify"""

import os
import subprocess
import sys
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from ._options import OUTPUT


@click.command()
@click.option("--solver", metavar="MODULE:FUNCTION", help="Also test your function instance -> (alpha, b).")
@click.option("--thorough", is_flag=True, help="2,000 cases a geometric check, and 300 a solver check.")
@click.option("--seed", default=0, help="Of the generated cases.")
@click.option("--json", "json_file", type=OUTPUT, help="Write the verdicts to this file.")
def verify(solver: str | None, thorough: bool, seed: int, json_file: Path | None) -> int:
    """Check the method's claims, and print a verdict on each.

    Exits with 1 if a check fails.

    \b
    Examples:
      svml verify --json verdicts.json
      svml verify --solver my_module:my_solver
    """
    from .._output import check_targets, write_all

    check_targets([json_file])
    suite = str(files("proofs_checks"))
    with TemporaryDirectory() as scratch:
        verdicts = Path(scratch, "verdicts.json")
        arguments = [suite, "-q", "--tb=short", f"--seed={seed}", f"--verdicts-json={verdicts}"]
        arguments += ["--thorough"] * thorough + [f"--solver={solver}"] * (solver is not None)
        # The user's folder gains no caches, and its modules, plugins and settings do not change the suite.
        isolation = {
            "HYPOTHESIS_STORAGE_DIRECTORY": scratch,
            "PYTEST_ADDOPTS": "",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "PYTHONDONTWRITEBYTECODE": "1",
        }
        command = [sys.executable, "-P", "-m", "pytest", *arguments]
        run = subprocess.run(
            command, env=os.environ | isolation, stderr=subprocess.PIPE, text=True, check=False
        )
        if not verdicts.exists():
            raise ValueError(run.stderr.removeprefix("ERROR: ") or "the suite stopped before its verdicts")
        if json_file:
            write_all({json_file: verdicts.read_bytes()})
    return 1 if run.returncode else 0
