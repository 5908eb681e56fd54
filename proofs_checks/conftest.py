"""Options, and the hooks that collect each check's outcome for the verdict table."""

import pkgutil
import sys
from collections.abc import Generator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from .harness import THOROUGH, Evidence, Profile, Solver, checks_in
from .report import Ledger, Outcome

LEDGER = pytest.StashKey[Ledger]()
SOLVER = pytest.StashKey[Solver]()
EVIDENCE = pytest.StashKey[Evidence]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("svml", "SVML claims")
    group.addoption(
        "--thorough", action="store_true", help="2,000 cases a geometric check, 300 a solver check"
    )
    group.addoption("--seed", type=int, default=0, help="seed of the generated cases (default 0)")
    group.addoption("--solver", metavar="MODULE:FUNCTION", help="also test a function instance -> (alpha, b)")
    group.addoption("--verdicts-json", metavar="FILE", type=Path, help="write the verdicts as JSON")


def pytest_configure(config: pytest.Config) -> None:
    name = config.getoption("solver")
    config.stash[LEDGER] = Ledger(name)
    if name is not None:
        config.stash[SOLVER] = _load_solver(name, config.invocation_params.dir)


def _load_solver(name: str, folder: Path) -> Solver:
    if ":" not in name:
        raise pytest.UsageError(f"--solver must look like package.module:function, not {name!r}")
    sys.path.insert(0, str(folder))
    try:
        solver = pkgutil.resolve_name(name)
    except Exception as error:  # importing the user's module can raise anything
        raise pytest.UsageError(
            f"--solver {name} cannot be loaded: {type(error).__name__}: {error}"
        ) from None
    if not callable(solver):
        raise pytest.UsageError(f"--solver {name} is not a function")
    return solver


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if SOLVER in metafunc.config.stash and getattr(metafunc.function, "kind", None) == "solved":
        metafunc.parametrize("evidence", ["reference", "solver"], indirect=True)


@pytest.fixture
def evidence(request: pytest.FixtureRequest) -> Evidence:
    config = request.config
    profile = replace(THOROUGH if config.getoption("thorough") else Profile(), seed=config.getoption("seed"))
    solver = config.stash[SOLVER] if getattr(request, "param", None) == "solver" else None
    request.node.stash[EVIDENCE] = Evidence(profile, solver)
    return request.node.stash[EVIDENCE]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: Any, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
    report = yield
    if call.when == "call" and EVIDENCE in item.stash and not report.skipped:
        error = None if call.excinfo is None else call.excinfo.value
        outcome = Outcome(item.originalname, item.function.kind, item.stash[EVIDENCE], error)
        item.config.stash[LEDGER].add(item.path.stem, set(checks_in(item.module)), outcome)
        if error is not None and outcome.evidence.solver is not None:
            report.longrepr = f"Your solver failed: {outcome.reason}"  # our traceback would not help
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> Generator[None, Any, Any]:
    result = yield  # so that the table comes last
    ledger = config.stash[LEDGER]
    if ledger.outcomes:
        terminalreporter.write_line(ledger.text())
    return result


def pytest_sessionfinish(session: pytest.Session) -> None:
    if path := session.config.getoption("verdicts_json"):
        path.write_text(session.config.stash[LEDGER].json(), encoding="utf-8")
