"""A user's table: its columns by name, as numbers or as text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from unicodedata import normalize

import numpy as np

from .._output import WORKBOOKS, Number
from .._support import Array
from ._cells import has_groups, is_number, is_numeric_column, plain_number
from ._layout import Dialect, Layout, read_layout


def read_table(path: Path, dialect: Dialect) -> "Table":
    if path.suffix.lower() in WORKBOOKS:
        raise ValueError(f"{path}: a workbook cannot be read. Save the sheet as CSV in UTF-8")
    try:
        layout = read_layout(path, dialect)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    heads = layout.header.cells if layout.header else [""] * layout.width
    columns = [
        [row.cells[j] if j < len(row.cells) else "" for row in layout.body] for j in range(layout.width)
    ]
    kept = [j for j in range(layout.width) if heads[j] or any(columns[j])]
    names = [normalize("NFC", heads[j]) if layout.header else f"x{i + 1}" for i, j in enumerate(kept)]
    return Table(path, names, [columns[j] for j in kept], layout, dialect.decimal)


@dataclass(frozen=True)
class Table:
    path: Path
    names: list[str]  # x1, x2, … if there is no header
    columns: list[list[str]]
    layout: Layout
    stated_decimal: str | None

    @cached_property
    def numeric(self) -> list[int]:
        return [j for j, column in enumerate(self.columns) if is_numeric_column(column)]

    def choose(self, wanted: Sequence[str] = (), unwanted: Sequence[str] = ()) -> list[int]:
        """The columns to use: those wanted, or else every numeric one that has a name.

        A column with no name under a header is the row index that pandas and R write.
        """
        left_out = {self.position(name) for name in unwanted}
        chosen = [self.position(name) for name in wanted] or [j for j in self.numeric if self.names[j]]
        if chosen := [j for j in dict.fromkeys(chosen) if j not in left_out]:
            return chosen
        raise ValueError(f"{self.path}: it has no numeric column to use, among {self._some_names}")

    def position(self, name: str) -> int:
        wanted = normalize("NFC", name.strip())
        matches = [j for j, own in enumerate(self.names) if own == wanted]
        matches = matches or [j for j, own in enumerate(self.names) if own.casefold() == wanted.casefold()]
        if len(matches) != 1:
            count = len(matches) or "no"
            raise ValueError(f"{self.path}: it has {count} columns named {name!r}, among {self._some_names}")
        return matches[0]

    def numbers(self, chosen: Sequence[int]) -> Array:
        """The chosen columns as a matrix. Any cell that is not a finite number is an error."""
        mark, groups = self._decimal_mark(chosen), self.stated_decimal is not None
        matrix = np.empty((len(self.layout.body), len(chosen)))
        for k, j in enumerate(chosen):
            matrix[:, k] = [float(plain_number(c, mark, groups=groups) or math.nan) for c in self.columns[j]]
        for i, k in np.argwhere(~np.isfinite(matrix))[:1]:
            cell = self.columns[chosen[k]][i]
            raise ValueError(f"{self._place(i, chosen[k])}: {self._fault(cell, mark, i)}")
        return matrix

    def classes(self, column: int) -> list[int]:
        """A column of labels, numbered in the order in which they first appear."""
        cells = self.columns[column]
        if "" in cells:
            raise ValueError(f"{self._place(cells.index(''), column)}: the class is missing")
        numbers = {cell: k for k, cell in enumerate(dict.fromkeys(cells))}
        if not 2 <= len(numbers) <= max(len(cells) / 2, 2):
            values = "one value" if len(numbers) == 1 else f"{len(numbers)} different values"
            raise ValueError(
                f"{self.path}: column {self.names[column]!r} has {values} in {len(cells)} rows, "
                "so it holds no classes. Name the right column with --label"
            )
        return [numbers[cell] for cell in cells]

    def carried(self, chosen: Sequence[int]) -> list[list[str]]:
        """Every column for writing out again, with its numbers in their plain form."""
        mark, groups = self._decimal_mark(chosen), self.stated_decimal is not None

        def tidy(cell: str) -> str:
            number = plain_number(cell, mark, groups=groups)
            return cell if number is None else Number(number)

        return [
            list(map(tidy, cells)) if j in self.numeric else cells for j, cells in enumerate(self.columns)
        ]

    def _decimal_mark(self, chosen: Sequence[int]) -> str:
        if self.stated_decimal:
            return self.stated_decimal
        marked = {
            mark: [c for j in chosen for c in self.columns[j] if mark in c and is_number(c, mark)]
            for mark in ".,"
        }
        usual, unusual = ",." if self.layout.delimiter == ";" else ".,"
        if len(marked[usual]) >= len(marked[unusual]):
            return usual
        if all(has_groups(cell, usual) for cell in marked[unusual]):
            raise ValueError(
                f"{self.path}: in numbers such as {marked[unusual][0]}, {unusual!r} may mark decimals or "
                "thousands. Give the decimal mark, as --decimal . or --decimal ,"
            )
        return unusual

    def _place(self, row: int, column: int) -> str:
        return (
            f"{self.path}: line {self.layout.body[row].line} (row {row + 1}), column {self.names[column]!r}"
        )

    def _fault(self, cell: str, mark: str, row: int) -> str:
        if not cell:
            return "the cell is empty. Fill it in, remove the row, or --exclude the column"
        if has_groups(cell, mark):
            return f"{cell!r} seems to have thousands separators. If so, confirm with --decimal {mark}"
        if is_number(cell) and not is_number(cell, mark):
            return f"{cell!r} does not use the decimal mark {mark!r} of the other cells; see --decimal"
        hint = ". If the header is lower down, give --skip-lines" if row == 0 else ""
        return f"{cell[:40]!r} is not a finite number. Mend it, remove the row, or --exclude the column{hint}"

    @property
    def _some_names(self) -> str:
        return ", ".join(repr(name[:40]) for name in self.names[:12]) + (
            ", …" if len(self.names) > 12 else ""
        )
