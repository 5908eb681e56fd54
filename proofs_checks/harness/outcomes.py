"""What became of one check, in plain values, so that it can travel from one process to another."""

from dataclasses import dataclass
from typing import Any

import hypothesis

import svml_theory

from .decorators import Check
from .evidence import Evidence, NotCertified, Undecided, Vacuous
from .pasting import as_code, in_brief
from .user_solver import NotTried, SolverStopped

MANY_ROWS = 100


@dataclass(frozen=True)
class Outcome:
    claim: str | None  # None for a user's conjecture
    check: str
    checks_in_file: list[str]
    text: str
    supports: str | None
    by_solver: bool
    status: str  # passed, failed, undecided, vacuous, or error if the check itself is broken
    basis: str  # proved, refuted or tested
    values: str  # that meet the assumptions of a proof, or refute a statement
    certified: bool  # whether a proof needs no trust in Z3
    weaknesses: list[str]  # the kinds of the controls that a proof did not pass
    read_as: str  # the statement of a proof, as mathematics
    cases: int
    largest_error: float
    findings: list[str]
    search: str
    reason: str | None
    case: str | None  # on which it failed
    case_in_brief: str | None
    cause: str | None  # of a solver's wrong answer, and then the same in words
    diagnosis: str | None


def outcome_of(check: Check, evidence: Evidence, error: BaseException | None, /, **place: Any) -> Outcome:
    decision, by_solver = evidence.decision, evidence.solver is not None
    failed_on_a_case = (
        error is not None and not isinstance(error, NotTried) and evidence.last_case is not None
    )
    diagnosis = None
    if by_solver and isinstance(error, NotCertified) and (wrong := error.solution):
        diagnosis = svml_theory.diagnose(wrong.instance, wrong.alpha, wrong.b, evidence.profile.tol)
    return Outcome(
        **place,
        text=check.text,
        supports=check.supports,
        by_solver=by_solver,
        status=_status(error),
        basis=decision.basis if decision is not None and decision.basis != "undecided" else "tested",
        values=decision.values if decision is not None else "",
        certified=decision is not None and decision.certified,
        weaknesses=[weakness.kind for weakness in decision.weaknesses] if decision is not None else [],
        read_as=decision.statement if decision is not None else "",
        cases=evidence.cases,
        largest_error=evidence.largest_error,
        findings=evidence.findings,
        search=_search(evidence),
        reason=None if error is None else _reason(error),
        case=as_code(evidence.last_case) if failed_on_a_case else None,
        case_in_brief=in_brief(evidence.last_case) if failed_on_a_case else None,
        cause=diagnosis.cause if diagnosis else None,
        diagnosis=str(diagnosis) if diagnosis else None,
    )


def _status(error: BaseException | None) -> str:
    if isinstance(error, Vacuous):
        return "vacuous"
    if isinstance(error, Undecided | hypothesis.errors.Unsatisfiable):
        return "undecided"
    return "passed" if error is None else "failed" if isinstance(error, AssertionError) else "error"


def _reason(error: BaseException) -> str:
    if isinstance(error, hypothesis.errors.Unsatisfiable):
        return "no generated case could be used: each was filtered out, or had no certified solution"
    first_line = str(error).partition("\n")[0]
    if isinstance(error, AssertionError | SolverStopped) and first_line:
        return first_line
    return f"{type(error).__name__}: {first_line}".removesuffix(": ")


def _search(evidence: Evidence) -> str:
    """How hard a conjecture was tried."""
    sizes, left_out = evidence.sizes, evidence.uncertified
    text = f"{evidence.cases} cases"
    if sizes:
        large = sum(size > MANY_ROWS for size in sizes)
        text = f"{len(sizes)} certified solutions with {min(sizes)} to {max(sizes)} rows"
        text += f", {large} of them with over {MANY_ROWS}"
    text += f"; {evidence.asserted} reached an assertion"
    return text + f"; {left_out} more instances had no certified solution" * bool(left_out)
