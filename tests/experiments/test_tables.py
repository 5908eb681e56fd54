import json
import shutil
import subprocess
from pathlib import Path

import pytest

from svml_theory.experiments import as_latex, as_text

MARKUP = "a_b&c 5% \\input{x} #$~^<>|\n\n[z]--"


@pytest.fixture
def summary():
    """As version 0.1.0 wrote it."""
    return json.loads((Path(__file__).parent / "released" / "summary.json").read_text())


def test_a_stored_summary_gives_the_table_even_where_a_method_has_no_mean(summary):
    summary["rows"][-1]["means"][1] = None
    (line,) = [line for line in as_text(summary).splitlines() if line.startswith("separation")]
    assert " ".join(line.split()[2:]) == "2.00 1.00 3.00 6.00 1.22 -1.22 -2.45 1.33 2.17 2.50 0.984 - 0.701"


def test_the_best_ranks_and_significant_statistics_are_bold(summary):
    rows = [
        line.removesuffix(r" \\").split(" & ") for line in as_latex(summary).splitlines() if " & " in line
    ]
    assert [len(row) for row in rows] == [11] * 9
    assert rows[1][4:6] == ["$4.50$", "--"]
    assert rows[-1] == [
        "separation (AUC)", "$2.00$", r"$\mathbf{1.00}$", "$3.00$", r"$\mathbf{6.00}$",
        "$1.22$", "$-1.22$", r"$\mathbf{-2.45}$", r"$\mathbf{1.33}$", "$2.17$", "$2.50$",
    ]  # fmt: skip


def test_the_names_of_data_sets_stay_text(summary):
    assert (
        r"Data sets: a\_b\&c 5\% \textbackslash{}input\{x\} \#\$\textasciitilde{}\textasciicircum{}"
        r"\textless{}\textgreater{}\textbar{}  {[}z{]}-\kern0pt-\kern0pt{}, 7."
    ) in as_latex(summary | {"datasets": [MARKUP, 7]})


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_table_compiles_with_no_package_and_fits_the_page(summary, tmp_path):
    table = as_latex(summary | {"datasets": [MARKUP, "é\"'`"]})
    page = rf"\documentclass{{article}}\begin{{document}}{table}\end{{document}}"
    (tmp_path / "page.tex").write_text(page, encoding="utf-8")
    log = subprocess.check_output(["pdflatex", "-interaction=nonstopmode", "page"], cwd=tmp_path)
    assert b"Overfull" not in log
