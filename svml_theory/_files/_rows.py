"""Cut a text into rows of cells, and set its comments aside."""

import csv
import re
from collections import Counter
from collections.abc import Container, Iterable, Sequence

from ._cells import GROUPED, is_fraction, is_number, looks_numeric, sample
from ._formats import Dialect

# What begins a comment: not a spreadsheet's #N/A or #DIV/0!, nor a column called # or % of sand.
MARK = re.compile(r"\s*(?!#N/A|#[A-Z/0]+[!?])([#%!@]++(?![,;|] ?\w| of )|//+|(;+|--|\*+) +(?=[^\W\d][^;]*$))")
_REMARK = re.compile(r"(?<![^\r\n])([-+.,;\deEdD \t]*\d)[ \t]+(?:#|//|!) [^\r\n]*")  # after a row's numbers
_NAMED_ROW = re.compile(r"\s*[^\w\s]+(\w.*[,;|\s]|[,;|\t])\s*[-+.]?\d")
_BLANK = re.compile(r"\t|[^\S \r\n](?!\d{3}\b)")  # a no-break space before three digits marks thousands
_LIBSVM = re.compile(r"[-+.,\d]+(\s+1:[-+.\deE]+|(\s+(qid|\d+):[-+.\deE]+){2,})\s*(#.*)?\s*")
_CONVERT = "numpy.save('points.npy', sklearn.datasets.load_svmlight_file(FILE)[0].toarray())"
Rows = dict[int, Sequence[str]]  # by line; the cells are stripped, and the empty ones at the end left off


def read_rows(text: str, dialect: Dialect) -> tuple[Rows, dict[int, str], list[str], str]:
    """The rows, the comments, the lines as they were written, and the delimiter."""
    text = _REMARK.sub(r"\1", text) if re.search(r"[#/!] ", text) else text
    numbered, delimiter = enumerate(re.findall(r"[^\r\n]*(?:\r\n?|\n)|.+", text), 1), dialect.delimiter
    lines = ["" if n <= dialect.skip_lines or n in dialect.omit_lines else line for n, line in numbered]
    if lines and (hint := re.fullmatch(r"sep=(.)[\r\n]*", lines[0])):  # Excel's own note
        delimiter, lines[0] = delimiter or hint[1], ""
    comments = {n: line for n, line in enumerate(lines, 1) if MARK.match(line)}
    starts = [re.split(r"[,;|\s]", line.strip())[0] for line in sample(lines) if not MARK.match(line)]
    if not looks_numeric(starts):  # the rows have names, and #12 is one
        comments = {n: line for n, line in comments.items() if not _NAMED_ROW.match(line)}
    some = sample([line for n, line in enumerate(lines, 1) if line.strip() and n not in comments])
    if not delimiter and any(map(_LIBSVM.fullmatch, some)):
        raise ValueError(f"it is in LIBSVM's sparse format. Convert it with {_CONVERT}")
    delimiter = delimiter or _likeliest_delimiter(some, dialect.decimal)
    return split(lines, delimiter, comments, strict=True), comments, lines, delimiter


def split(lines: Iterable[str], delimiter: str, comments: Container[int] = (), strict: bool = False) -> Rows:
    rows, start = Rows(), 1
    lines = (_BLANK.sub(" ", line).strip(" ") for line in lines) if delimiter == " " else lines
    source = ("" if n == start and n in comments else line for n, line in enumerate(lines, 1))
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=strict)
    try:
        for cells in reader:
            while cells and not cells[-1].strip():
                cells.pop()
            if cells:
                rows[start] = tuple(map(str.strip, cells))
            start = reader.line_num + 1  # a quoted cell may span lines
    except csv.Error as error:
        if strict:
            raise ValueError(f"line {start} is not valid CSV ({error}); see --omit-lines") from None
    return rows


def usual_width(rows: Iterable[Sequence[str]]) -> int:
    """The commonest length among rows that hold numbers; the greater if two tie."""
    counts = Counter(len(row) for row in rows if any(map(is_number, row)))
    return max(counts, key=lambda width: (counts[width], width), default=1)


def _likeliest_delimiter(lines: list[str], decimal: str | None) -> str:
    """The one that leaves most of the text in cells that are numbers. A space stands for any blanks."""
    tables = {delimiter: split(lines, delimiter).values() for delimiter in ",;\t| "}

    def digits_explained(delimiter: str) -> int:
        marks = decimal or (".," if usual_width(tables[delimiter]) > 1 else ".")  # a lone 1,5 is two cells
        return sum(len(cell) for row in tables[delimiter] for cell in row if is_number(cell, marks))

    best = max(",;\t|", key=digits_explained)
    pieces = [c.split() for row in tables[best] for c in row if row[1:] and not GROUPED[","].fullmatch(c)]
    joined = any(all(map(is_number, p)) or any(map(is_fraction, p)) for p in pieces if len(p) > 1)
    if usual_width(tables[best]) < 2 or (joined and best == ","):
        return max((best, " "), key=digits_explained)
    # A space between tabs may belong to a name or part two numbers: see which leaves more lines even.
    body = [line for line in lines if re.match(r".*\t|\s*[-+.]?\d", line)] or lines
    tabs, blanks = Counter(line.count("\t") for line in body), Counter(map(len, split(body, " ").values()))
    return " " if best == "\t" and max(blanks.values(), default=0) + joined > max(tabs.values()) else best
