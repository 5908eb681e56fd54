"""A verdict is printed only when it is earned, and a solver's failure is the solver's."""

import json
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import proofs_checks
from proofs_checks.claims import CLAIMS
from proofs_checks.harness import checks_in
from svml_theory import certify, solve

SUITE = Path(proofs_checks.__file__).parent
ONE_PERCENT_OFF = """
from svml_theory import solve

def solver(instance):
    solution = solve(instance)
    return 0.99 * solution.alpha, solution.b
"""


def run(folder, *arguments):
    command = [sys.executable, "-m", "pytest", "-q", *map(str, arguments), "--verdicts-json=verdicts.json"]
    process = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    document = json.loads((folder / "verdicts.json").read_text())
    return process, {row["id"]: row["verdict"] for row in document["claims"]}, document


def test_each_claim_has_one_file_and_each_file_one_claim():
    assert {path.stem for path in SUITE.glob("test_*.py")} == {claim.module for claim in CLAIMS}


@pytest.mark.parametrize("claim", CLAIMS, ids=lambda claim: claim.id)
def test_a_file_states_its_claim_and_an_exact_verdict_has_an_exact_check(claim):
    module = import_module(f"proofs_checks.{claim.module}")
    assert module.__doc__.startswith(claim.id)
    assert "Statement." in module.__doc__
    assert "exact" in {check.kind for check in checks_in(module).values()} or not claim.proved


def test_a_check_that_fails_or_does_not_run_gives_no_verdict(tmp_path):
    suite = shutil.copytree(SUITE, tmp_path / "proofs_checks")
    broken = suite / "test_bound_9.py"
    broken.write_text(broken.read_text().replace("Rational(13, 49)", "Rational(14, 49)"))
    process, verdicts, _ = run(tmp_path, suite, "-k", "bound_9 or proposition_1 or test_the_closed_form")
    assert process.returncode == 1
    assert verdicts["proposition-1"] == "holds"
    assert verdicts["bound-9"] == "CHECK FAILED"
    assert verdicts["lemma-2"] == "incomplete"
    assert verdicts["duality"] == "not run"


def test_a_solver_that_is_one_percent_off_is_rejected_with_an_instance_to_paste(tmp_path):
    (tmp_path / "mine.py").write_text(ONE_PERCENT_OFF)
    process, verdicts, document = run(tmp_path, SUITE / "test_nu_property.py", "--solver=mine:solver")
    assert process.returncode == 1
    assert verdicts["nu-property"] == "holds"
    (failure,) = document["solver"]["checks"]
    assert "gap" in failure["reason"]
    assert failure["instance"] in process.stdout

    pasted = {}
    exec(failure["instance"], pasted)
    solution = solve(pasted["instance"])
    assert pasted["instance"].n == 1
    assert not certify(pasted["instance"], 0.99 * solution.alpha, solution.b).optimal


def test_verify_passes_the_fast_solver_and_leaves_nothing_behind(tmp_path):
    command = [
        Path(sys.executable).with_name("svml"),
        "verify",
        "--solver=svml_theory:solve",
        "--json=out.json",
    ]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stdout
    assert [path.name for path in tmp_path.iterdir()] == ["out.json"]
    document = json.loads((tmp_path / "out.json").read_text())
    assert [(row["id"], row["verdict"]) for row in document["claims"]] == [(c.id, c.verdict) for c in CLAIMS]
    assert all(row["cases"] >= 20 for row in document["claims"])
    assert {check["passed"] for check in document["solver"]["checks"]} == {True}
