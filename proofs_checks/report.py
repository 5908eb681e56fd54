"""Turn the outcomes of the checks into verdicts. A verdict is given only if all its checks ran and passed."""

import json
import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from svml_theory import Instance

from .claims import CLAIMS, Claim
from .harness import Evidence


@dataclass
class Outcome:
    check: str
    kind: str
    evidence: Evidence
    error: BaseException | None

    @property
    def reason(self) -> str:
        first_line = str(self.error).partition("\n")[0]
        return (
            first_line
            if isinstance(self.error, AssertionError)
            else f"{type(self.error).__name__}: {first_line}"
        )


class Ledger:
    def __init__(self, solver_name: str | None) -> None:
        self.solver_name = solver_name
        self.outcomes: dict[str, list[Outcome]] = defaultdict(list)
        self.expected: dict[str, set[str]] = defaultdict(set)

    def add(self, module: str, all_checks: set[str], outcome: Outcome) -> None:
        self.outcomes[module].append(outcome)
        self.expected[module] = all_checks

    def _of(self, claim: Claim, *, solver: bool) -> list[Outcome]:
        return [o for o in self.outcomes.get(claim.module, []) if (o.evidence.solver is not None) == solver]

    def row(self, claim: Claim) -> dict[str, Any]:
        outcomes, expected = self._of(claim, solver=False), self.expected[claim.module]
        failed = [o.check for o in outcomes if o.error is not None]
        if failed:
            verdict, note = "CHECK FAILED", ", ".join(failed)
        elif not outcomes:
            verdict, note = "not run", ""
        elif {o.check for o in outcomes} != expected:
            verdict, note = "incomplete", f"{len(outcomes)} of its {len(expected)} checks ran"
        else:
            verdict, note = claim.verdict, claim.note
        earned = verdict == claim.verdict
        return {
            "id": claim.id,
            "verdict": verdict,
            "basis": ("exact" if claim.proved else "numerical") if earned else "",
            "note": note,
            "cases": sum(o.evidence.cases for o in outcomes),
            "largest_error": max((o.evidence.largest_error for o in outcomes), default=0.0),
            "from_slides": claim.from_slides,
            "findings": [finding for o in outcomes for finding in o.evidence.findings] if earned else [],
        }

    def solver_rows(self) -> list[dict[str, Any]]:
        return [
            {
                "id": claim.id,
                "check": outcome.check,
                "passed": outcome.error is None,
                "cases": outcome.evidence.cases,
                "reason": outcome.error and outcome.reason,
                "instance": outcome.error and as_code(outcome.evidence.last_instance),
            }
            for claim in CLAIMS
            for outcome in self._of(claim, solver=True)
        ]

    def json(self) -> str:
        document: dict[str, Any] = {"claims": [self.row(claim) for claim in CLAIMS]}
        if self.solver_name:
            document["solver"] = {"name": self.solver_name, "checks": self.solver_rows()}
        return json.dumps(document, indent=2) + "\n"

    def text(self) -> str:
        rows, lines = [self.row(claim) for claim in CLAIMS], []
        layout = "{:<21} {:<13} {:<10} {:>6} {:>8}  {}"
        for title, from_slides in (("The slides' claims", True), ("Results beyond the slides", False)):
            lines += [
                "",
                title,
                layout.format("claim", "verdict", "basis", "cases", "error", "assumption or correction"),
            ]
            for row in (row for row in rows if row["from_slides"] == from_slides):
                error = f"{row['largest_error']:.0e}" if row["largest_error"] else "-"
                lines.append(
                    layout.format(row["id"], row["verdict"], row["basis"], row["cases"], error, row["note"])
                )
        lines += ["", "exact: proved or refuted in exact arithmetic. error: the largest relative error seen."]
        lines += [f"{row['id']}: {finding}" for row in rows for finding in row["findings"]]
        return "\n".join(lines + self._solver_lines())

    def _solver_lines(self) -> list[str]:
        if not self.solver_name:
            return []
        rows = self.solver_rows()
        failures = [row for row in rows if not row["passed"]]
        lines = ["", f"Solver {self.solver_name}: passed {len(rows) - len(failures)} of {len(rows)} checks"]
        for row in rows:
            result = f"passed {row['cases']} cases" if row["passed"] else f"SOLVER FAILED: {row['reason']}"
            lines.append(f"{row['id']:<21} {row['check'].removeprefix('test_')}: {result}")
        if failures:
            smallest = min(failures, key=lambda row: len(row["instance"]))
            lines += [
                "",
                "These failures are the solver's; they change no verdict.",
                "The smallest failing instance:",
            ]
            lines += ["", smallest["instance"], f"# {smallest['id']}: {smallest['reason']}"]
        return lines


def as_code(instance: Instance | None) -> str:
    """Python that rebuilds the instance to the last bit."""
    if instance is None:
        return ""
    C = 'float("inf")' if math.isinf(instance.C) else repr(instance.C)
    return (
        "from svml_theory import RBF, Instance, Linear, Polynomial, certify\n"
        f"instance = Instance(X={instance.X.tolist()}, c={instance.c.tolist()}, "
        f"t={instance.t!r}, C={C}, kernel={instance.kernel!r})"
    )
