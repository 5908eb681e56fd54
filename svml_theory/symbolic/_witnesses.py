"""Look for exact values, among few rows, that meet a statement's assumptions."""

from collections.abc import Sequence
from typing import Any

from ._domain import as_assumed, strictly
from ._evaluation import truth
from ._goals import Obligation
from ._solving import broken
from ._sums import in_every_row, written_out
from ._terms import Formula, all_of, conjuncts
from ._values import Values, found_by, has_rows

MOST_ROWS = 3  # of an example or a counterexample that Z3 is asked for
NEVER = ~all_of([])


def meets(assumptions: Sequence[Formula], values: Values) -> bool:
    """Whether the assumptions hold, whatever is made of the comparisons in them that are undefined."""
    return all(truth(in_every_row(assumption), values) for assumption in assumptions)


def search(
    assumptions: Sequence[Formula],
    written: Sequence[Formula],
    claim: Formula = NEVER,
    rounds: int | None = None,
) -> dict[str, Any] | None:
    """Values for all that is written, which meet the assumptions and break the claim."""
    sizes = range(1, MOST_ROWS + 1) if has_rows(written) else [0]
    # Values for which every assumption is defined are the more convincing, so they are looked for first.
    readings = {
        tuple(part.key for a in assumptions for part in conjuncts(read(a))): read
        for read in (as_assumed, strictly)
    }
    for read in list(readings.values())[::-1]:
        for n in sizes:
            facts = [written_out(in_every_row(read(assumption)), n) for assumption in assumptions]
            if found := broken([Obligation("", facts, written_out(in_every_row(claim), n))], rounds):
                return found_by(found[1], found[0], written, n)
    return None
