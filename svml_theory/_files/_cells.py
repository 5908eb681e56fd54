"""What a cell's text means: a number, an attempt at one, a unit, or nothing."""

import re

MISSING = {"", "-", "--", ".", "?", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", "missing"}
MISSING |= {"inf", "-inf", "+inf", "infinity", "-infinity", "#div/0!", "#value!", "#ref!", "#num!", "#name?"}
_SIGN = "[-+−–]?"
_TIMES_TEN = re.compile(r"[dD]|\*\^|\s?[×x*·]\s?10\^")  # as in Fortran, Mathematica and print
_POWER = rf"(([eE]|(?P<times>{_TIMES_TEN.pattern})){_SIGN}\d+)?"
_NUMBER = {m: re.compile(rf"(?!\d+[dD]\d){_SIGN}(\d+([{m}]\d*)?|[{m}]\d+){_POWER}") for m in ".,"}  # not 3d4
GROUPED = {m: re.compile(rf"{_SIGN}[1-9]\d?\d?([{t}\s'’_]\d{{3}})+([{m}]\d*)?") for m, t in (".,", ",.")}
_UNIT = r"[nµμumckMG]?([msgVK]|Hz|Pa|mol|rad)|°C|deg\w*|px|pixels?|sec\w*|min|\w*met(er|re)s?|microns?|Å"
# 12%, $5, <0.01, 1,234.5, 1.5±0.1 and 1+2j, but not the date 1.2.2024
_DECORATED = re.compile(r"(?!\d{1,4}\.\d\d?\.\d)[^\w#]{0,4}(\d[\d.,'’\s]*\W{0,3}|\d*[.,]\d.*|\d.*\dj\)?)")
# x=1.5, np.float64(1.5), EUR 1.50, 5 mm, 5±1, 1/3 and 0x1.8p3, any of which may also head a column
_MEASURED = re.compile(rf"([\w.]+[=(]|[A-Z]{{3}} )-?\d+[.,]\d.*|-?\d+ ?({_UNIT}|±.*)|[1-9]/\d\d?|-?0x\S+p\S+")


def sample(items: list) -> list:
    """Enough to judge by: the first hundred, and a hundred spread over the rest."""
    return items[:100] + items[100 :: len(items) // 100 + 1]


def is_number(cell: str, marks: str = ".,") -> bool:
    return any(_NUMBER[mark].fullmatch(cell) for mark in marks)


def is_fraction(cell: str) -> bool:
    return is_number(cell) and ("." in cell or "," in cell)


def is_meant_as_number(cell: str) -> bool:
    return is_number(cell) or bool(_DECORATED.fullmatch(cell))


def is_unit(cell: str) -> bool:
    return bool(re.fullmatch(rf"[(\[].*[)\]]|\W+|({_UNIT})(/.+)?", cell))  # also the dashes of a rule


def looks_numeric(column: list[str]) -> bool:
    """Whether half of the filled cells are meant as numbers, or half of the distinct ones are fractions."""
    cells = sample([cell for cell in column if cell.lower() not in MISSING])
    votes = sum(is_meant_as_number(cell) or bool(_MEASURED.fullmatch(cell)) for cell in cells)
    return votes > 0 and (2 * votes >= len(cells) or 2 * sum(map(is_fraction, {*cells})) >= len({*cells}))


def plain_number(cell: str, mark: str, groups: bool) -> str | None:
    """The number as Python spells it, or None if it is not one."""
    if groups and GROUPED[mark].fullmatch(cell):
        cell = re.sub(rf"[^-−–\d{mark}]", "", cell)
    if (number := _NUMBER[mark].fullmatch(cell)) and (number["times"] or not cell.isascii()):
        cell = _TIMES_TEN.sub("e", re.sub("[−–]", "-", cell))
    return number and cell.replace(",", ".")
