from pathlib import Path

import pytest

from svml_theory._cli import main

EXAMPLE = Path(__file__).parents[2] / "examples" / "arcs.csv"


@pytest.fixture
def svml(tmp_path, monkeypatch, capsys):
    """Run a command in a folder that holds arcs.csv: its exit status, output and messages."""
    monkeypatch.chdir(tmp_path)
    Path("arcs.csv").write_bytes(EXAMPLE.read_bytes())
    return lambda line: (main(line.split()), *capsys.readouterr())
