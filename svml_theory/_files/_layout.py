"""Find the table in a file: its delimiter, any title above it, and its header."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from ._cells import MISSING, is_meant_as_number, is_number, is_numeric_column

MAX_MEGABYTES = 50  # cells are held as text, at some 20 times the size of the file
SAMPLE_ROWS = 200  # enough to tell the layout
_SUMMARY = re.compile(r"((grand )?totals?|sum|summe|gesamt|mean|average):?", re.IGNORECASE)


@dataclass(frozen=True)
class Dialect:
    """What the user has said about a file. None leaves it to be read from the file."""

    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None
    skip_lines: int = 0
    encoding: str = "utf-8"


class Row(NamedTuple):
    line: int
    cells: list[str]  # stripped, and without the empty ones at the end


class Layout(NamedTuple):
    delimiter: str
    titles: list[Row]
    header: Row | None
    body: list[Row]
    width: int


def read_layout(path: Path, dialect: Dialect) -> Layout:
    lines = io.StringIO(_text(path, dialect.encoding), newline="").readlines()
    lines[: dialect.skip_lines] = [""] * min(dialect.skip_lines, len(lines))
    delimiter = dialect.delimiter
    if lines and (hint := re.fullmatch(r"sep=(.)[\r\n]*", lines[0])):  # Excel's own note
        delimiter, lines[0] = delimiter or hint[1], ""
    delimiter = delimiter or _likeliest_delimiter(lines, dialect.decimal)
    rows = _rows(lines, delimiter, strict=True)
    if not rows:
        raise ValueError("it has no rows")

    width = _usual_width(rows[:SAMPLE_ROWS])
    start = next(i for i, row in enumerate(rows) if len(row.cells) >= width)
    # A short row with a number at its head is data with a cell missing, and must not pass for a title.
    start = next((i for i in range(start) if _starts_with_number(rows[i])), start)
    titles, rows = rows[:start], rows[start:]
    has_header = _has_header(rows[:SAMPLE_ROWS]) if dialect.header is None else dialect.header
    if titles and not has_header:
        _refuse_doubtful_title(titles[-1], rows[:SAMPLE_ROWS], width, dialect.delimiter or delimiter)
    header, body = (rows[0], rows[1:]) if has_header else (None, rows)
    if not body:
        raise ValueError("it has a header but no rows")

    width = len(header.cells) if header else max(width, _raw_width(lines[body[0].line - 1 :], delimiter))
    for row in body:
        if len(row.cells) > width:
            raise ValueError(
                f"line {row.line} has {len(row.cells)} cells, but the table has {width} columns. "
                "Mend that line, or see --delimiter and --skip-lines"
            )
    label = body[-1].cells[0]
    if _SUMMARY.fullmatch(label) and [row.cells[0] for row in body].count(label) == 1:  # else a category
        raise ValueError(
            f"line {body[-1].line} is headed {label!r}, so it seems to sum up the rows above. "
            "Remove it, or rename it if it is a point like the others"
        )
    return Layout(delimiter, titles, header, body, width)


def _text(path: Path, encoding: str) -> str:
    with path.open("rb") as file:
        data = file.read(MAX_MEGABYTES * 10**6 + 1)
    if len(data) > MAX_MEGABYTES * 10**6:
        raise ValueError(f"it is larger than the limit of {MAX_MEGABYTES} MB; take a sample of its rows")
    advice = "Save it as CSV in UTF-8, or name its encoding, as in --encoding cp1252 or --encoding utf-16"
    try:
        text = data.decode(encoding)
    except LookupError:
        raise ValueError(f"--encoding {encoding} is not a known encoding") from None
    except UnicodeError:
        raise ValueError(f"it is not {encoding} text. {advice}") from None
    if "\0" in text:
        raise ValueError(f"it holds NUL bytes, so it is not {encoding} text. {advice}")
    return text.lstrip("\ufeff").rstrip("\x1a")


def _rows(lines: list[str], delimiter: str, *, strict: bool, most: int | None = None) -> list[Row]:
    source = (line.strip(" ") for line in lines) if delimiter == " " else lines
    reader, rows, line = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=strict), [], 1
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                rows.append(Row(line, cells))
            if len(rows) == most:
                break
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise ValueError(f"line {line} is not valid CSV ({error}); look for a stray quote") from None
    return rows


def _usual_width(rows: list[Row]) -> int:
    """The commonest length among rows that hold numbers; the greater if two tie."""
    counts = Counter(len(row.cells) for row in [r for r in rows if any(map(is_number, r.cells))] or rows)
    return max(counts, key=lambda width: (counts[width], width), default=0)


def _raw_width(lines: list[str], delimiter: str) -> int:
    """The length of the first row, with its empty cells."""
    return len(next(islice(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1)))


def _likeliest_delimiter(lines: list[str], decimal: str | None) -> str:
    """The one that leaves most of the text in cells that are numbers."""

    def digits_explained(delimiter: str) -> int:
        rows = _rows(lines, delimiter, strict=False, most=SAMPLE_ROWS)
        marks = decimal or (".," if _usual_width(rows) > 1 else ".")  # a lone 1,5 is two cells unless told
        return sum(len(cell) for row in rows for cell in row.cells if is_number(cell, marks))

    best = max(",;\t|", key=digits_explained)
    split_by_best = _usual_width(_rows(lines, best, strict=False, most=SAMPLE_ROWS)) > 1
    return best if split_by_best else max((best, " "), key=digits_explained)


def _starts_with_number(row: Row) -> bool:
    return is_number(row.cells[0])


def _has_header(rows: list[Row]) -> bool:
    first, rest = rows[0], rows[1:]
    numeric = [
        j for j in range(len(first.cells)) if is_numeric_column(r.cells[j] for r in rest if j < len(r.cells))
    ]
    heads = [first.cells[j] for j in numeric or range(len(first.cells)) if first.cells[j]]
    like_data = [cell for cell in heads if _is_like_data(cell)]
    if not like_data or (all(cell.lower() in MISSING for cell in like_data) and len(like_data) < len(heads)):
        return True
    if not rest or (len(like_data) == len(heads) and not _are_numbered_names(heads, rest)):
        return False
    odd = next((cell for cell in heads if cell not in like_data), None)
    doubt = f"mixes numbers with {odd!r} in column {first.cells.index(odd) + 1}" if odd else "counts up by 1"
    raise ValueError(
        f"line {first.line} {doubt}, so it may be a header or data. Give --header or --no-header"
    )


def _is_like_data(cell: str) -> bool:
    return is_meant_as_number(cell) or cell.lower() in MISSING or bool(re.match(r"-?[0-9]+[.,][0-9]", cell))


def _are_numbered_names(heads: list[str], rest: list[Row]) -> bool:
    """Such as years, or the 0, 1, 2 that pandas writes, above rows that all have fractions."""
    counting = all(map(str.isdecimal, heads)) and all(int(b) == int(a) + 1 for a, b in pairwise(heads))
    fractions = all(any(is_number(c) and re.search("[.,]", c) for c in row.cells) for row in rest)
    return len(heads) > 1 and counting and fractions


def _refuse_doubtful_title(title: Row, rows: list[Row], width: int, delimiter: str) -> None:
    if len(title.cells) > 1:
        raise ValueError(
            f"line {title.line} has {len(title.cells)} cells, but the rows below have {width}. "
            f"Fill it in, or if it is a title give --skip-lines {title.line}"
        )
    if delimiter == "," and all(re.fullmatch(r"-?[0-9]+(,[0-9]+)?", ",".join(row.cells)) for row in rows):
        raise ValueError(
            f"line {title.line} may head one column with decimal commas, or be a title above two. "
            f"Give --decimal , or --skip-lines {title.line}"
        )
