"""A user's table: its columns by name, as numbers or as text."""

import re
from collections.abc import Sequence
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pandas as pd

from ._cells import GROUPED, MISSING, is_number, looks_numeric, plain_number
from ._formats import Dialect, read_text
from ._layout import Layout

_SUMMARY = r"(?im)^((?:grand )?totals?:?|(?:sum|summe|gesamt|mean|average):?)(\n(sd|std|min|max|median))*\Z"


class Table:
    """`cells` holds the text, with a column for each of the `names` and the line as its index."""

    def __init__(self, path: Path, dialect: Dialect) -> None:
        self.path, self.dialect = path, dialect
        try:
            text, self.dialect = read_text(path, dialect)
            header = (found := Layout(text, self.dialect)).names
        except ValueError as error:
            raise self.error(str(error)) from None
        self.delimiter, self.passed_over, self.has_header = found.delimiter, found.passed_over, bool(header)
        kept = [j for j in found.body if found.body[j].any() or any(header[j : j + 1])]
        self.cells = found.body[kept].set_axis(range(len(kept)), axis=1)
        self.names = [normalize("NFC", header[j]) if header else f"x{i}" for i, j in enumerate(kept, 1)]
        self.numeric = [j for j in self.cells if looks_numeric(self.cells[j].tolist())]
        last = re.search(_SUMMARY, "\n".join(self.cells[0].tail(6)))
        if last and not dialect.keep_last and self.cells[0].eq(last[1]).sum() == 1:  # else a category
            lines = self.cells.index[-last[0].count("\n") - 1 :].astype(str)
            advice = f"Give --omit-lines {','.join(lines)}, or --keep-last if it is a point"
            raise self.error(f"line {lines[0]} is headed {last[1]!r}, and seems to sum up the rest. {advice}")

    def error(self, message: str) -> ValueError:
        sheet = f" (--sheet {self.dialect.sheet})" if self.dialect.sheet else ""
        return ValueError(f"{self.path}{sheet}: {message}")

    def choose(self, wanted: Sequence[str] = (), unwanted: Sequence[str] = ()) -> list[int]:
        """The columns to use: those wanted, or else the numeric ones but for the index of pandas and R."""
        left_out = {*map(self.position, unwanted)}
        for j in [j for j in self.numeric if not (wanted or self.names[j] or j in left_out)]:
            if any(self.names[:j]) or not self.cells[j].str.isdecimal().all():
                raise self.error(f"column {j + 1} has no name. Give it one, or --exclude column{j + 1}")
        chosen = dict.fromkeys(map(self.position, wanted)) or [j for j in self.numeric if self.names[j]]
        if left_out.issuperset(chosen):
            raise self.error("it has no numeric column left to use")
        return [j for j in chosen if j not in left_out]

    def position(self, name: str) -> int:
        wanted = normalize("NFC", name.strip())
        loose = [own.casefold().lstrip("#%/!@; ") for own in (*self.names, wanted)]
        exact = [j for j, own in enumerate(self.names) if wanted in (own, own or f"column{j + 1}")]
        if len(matches := exact or [j for j, own in enumerate(loose[:-1]) if own == loose[-1]]) != 1:
            raise self.error(f"it has {len(matches) or 'no'} columns named {name!r}, in {self.names!r:.300}")
        return matches[0]

    def numbers(self, chosen: Sequence[int]) -> np.ndarray:
        """The chosen columns as a matrix. A missing cell is NaN if rows may be dropped, else an error."""
        mark = self._decimal_mark(chosen)
        matrix = np.column_stack([self._plain(j, mark).to_numpy(float) for j in chosen])
        for i, k in np.argwhere(~np.isfinite(matrix)):
            if not (self.dialect.drop_missing and self.cells[chosen[k]].iat[i].lower() in MISSING):
                raise self.fault(i, chosen[k], mark)
        return matrix

    def carried(self, chosen: Sequence[int]) -> list[pd.Series]:
        """Every column for writing out again, with its numbers in their plain form."""
        mark = self._decimal_mark(chosen)
        return [self._plain(j, mark).fillna(c) if j in self.numeric else c for j, c in self.cells.items()]

    def _plain(self, column: int, mark: str) -> pd.Series:
        """The cells as Python spells numbers, and NaN for the others. Most are so spelt already."""
        cells, groups = self.cells[column], bool(self.dialect.decimal)
        odd = ~np.isfinite(pd.to_numeric(cells, errors="coerce")) if mark == "." else cells.notna()
        return cells.mask(odd, cells[odd].map(lambda cell: plain_number(cell, mark, groups)))

    def _decimal_mark(self, chosen: Sequence[int]) -> str:
        usual, other = (",", ".") if self.delimiter == ";" else (".", ",")
        cells = self.cells[chosen].to_numpy().ravel()
        odd = [cell for cell in cells if other in cell and is_number(cell, other)]
        if self.dialect.decimal or not odd or len(odd) <= sum(usual in cell for cell in cells):
            return self.dialect.decimal or usual
        if all(map(GROUPED[usual].fullmatch, odd)):
            raise self.error(f"in {odd[0]}, {other!r} may mark decimals or thousands. Give --decimal . or ,")
        return other

    def fault(self, row: int, column: int, mark: str = ".") -> ValueError:
        line, cell = self.cells.index[row], self.cells.iat[row, column]
        if cell.lower() in MISSING:
            fault = f"the value is missing ({cell or 'empty'}). Give --drop-missing, or --exclude the column"
        elif GROUPED[mark].fullmatch(cell):
            fault = f"{cell!r} seems to have thousands separators. If so, confirm with --decimal {mark}"
        else:
            fault = f"{cell[:40]!r} is not a finite number with the decimal mark {mark!r}. Mend it, or give "
            fault += f"--omit-lines {line} if the line is no point, or see --exclude and --delimiter"
        return self.error(f"line {line} (row {row + 1}), column {self.names[column]!r}: {fault}")
