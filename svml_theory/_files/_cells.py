"""What a cell's text means: a number, an attempt at one, or words."""

import re
from collections.abc import Iterable

MISSING = {"", "na", "n/a", "nan", "null", "none", "?", "-", "inf", "-inf", "+inf", "infinity", "#n/a"}
_NUMBER = {
    mark: re.compile(rf"[-+−]?([0-9]+[{mark}]?[0-9]*|[{mark}][0-9]+)([eE][-+−]?[0-9]+)?") for mark in ".,"
}
_GROUPED = {
    mark: re.compile(rf"[-+−]?[1-9][0-9]{{0,2}}([{other}\s'’][0-9]{{3}})+([{mark}][0-9]*)?")
    for mark, other in (".,", ",.")
}
_DECORATED = re.compile(r"['($€£]?\s?[-+−–]?[$€£]?\s?[0-9][0-9.,'’\s]*[%$€£)-]?")
_DATE = re.compile(r"[0-9]{1,4}\.[0-9]{1,2}\.[0-9]{1,4}")
_LONGEST_NUMBER = 400  # characters


def is_number(cell: str, marks: str = ".,") -> bool:
    return len(cell) < _LONGEST_NUMBER and any(_NUMBER[mark].fullmatch(cell) for mark in marks)


def is_meant_as_number(cell: str) -> bool:
    """Also 12%, $5 and 1,234.5: a column of those must be refused, not passed over as text."""
    return is_number(cell) or bool(_DECORATED.fullmatch(cell) and not _DATE.fullmatch(cell))


def is_numeric_column(cells: Iterable[str]) -> bool:
    """Whether at least half of the cells that hold anything are numbers."""
    votes = [is_meant_as_number(cell) for cell in cells if cell.lower() not in MISSING]
    return 0 < len(votes) <= 2 * sum(votes)


def has_groups(cell: str, mark: str) -> bool:
    """Whether it can be read with `mark` for decimals and another sign between thousands."""
    return bool(_GROUPED[mark].fullmatch(cell))


def plain_number(cell: str, mark: str, *, groups: bool) -> str | None:
    """The number with a decimal point and nothing else, or None if it is not one."""
    if not is_number(cell, mark):
        if not (groups and has_groups(cell, mark)):
            return None
        cell = re.sub(rf"[^-−0-9{mark}]", "", cell)
    return cell.replace(",", ".").replace("−", "-")
