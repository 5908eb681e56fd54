"""From a command's options to its matrix of points, and from its results back to a table."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click
import numpy as np
from sklearn.preprocessing import StandardScaler

from .._estimators import SurfaceEstimator
from .._files import Dialect, Table, csv_bytes
from .._support import Array, Mask
from ._options import DataOptions, DialectOptions

UNLIKE_RANGES = 20  # past this ratio, the narrower column has almost no say in a distance


def _read(path: Path, dialect: DialectOptions) -> Table:
    return Table(path, Dialect(**vars(dialect)))


def names_in(table: Table, values: Sequence[str]) -> list[str]:
    """Each value is a list with commas, unless it is itself the name of a column."""
    return [name for value in values for name in ([value] if value in table.names else value.split(","))]


def _note(text: str) -> None:
    click.echo(f"Note: {text}", err=True)  # where it cannot mix with a result


def _lines(numbers: Sequence[int]) -> str:
    return f"line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:8]))}{', ...' * (len(numbers) > 8)}"


def _unused(table: Table, used: Sequence[int]) -> list[str]:
    return [name for j, name in enumerate(table.names) if j not in used]


def _complete_rows(table: Table, used: Sequence[int], values: Array) -> Mask:
    """The rows that miss no value. Says what else of the file was left out."""
    if table.dialect.sheet:
        _note(f"the sheet read from {table.path} is {table.dialect.sheet!r}; see --sheet")
    if table.passed_over:
        _note(f"skipped in {table.path}, as no header and no point: {_lines(sorted(table.passed_over))}")
    if unused := _unused(table, used):
        _note(f"unused columns of {table.path}: {', '.join(map(repr, unused))}")
    kept: Mask = np.isnan(values).sum(axis=1) == 0
    if not kept.any():
        worst = table.names[used[np.isnan(values).sum(axis=0).argmax()]]
        raise table.error(f"every row misses a value, most often in column {worst!r}; see --exclude")
    if table.dialect.drop_missing:
        where = "" if kept.all() else f": {_lines(table.cells.index[~kept])}"
        _note(f"dropped {(~kept).sum()} of the {len(kept)} rows of {table.path} for a missing value{where}")
    return kept


def _note_unlike_units(names: list[str], X: Array) -> None:
    ranges = np.ma.masked_equal(np.ptp(X, axis=0), 0)  # a constant column does no harm
    if ranges.count() and ranges.max() > UNLIKE_RANGES * ranges.min():
        _note(
            f"{names[ranges.argmax()]!r} has {ranges.max() / ranges.min():.3g} times the range of "
            f"{names[ranges.argmin()]!r}. If their units differ, give --standardize"
        )


def _note_counters(table: Table, chosen: Sequence[int]) -> None:
    for j in chosen:
        cells, name = table.cells[j][:100].tolist(), table.names[j]
        if len(cells) > 5 and cells in ([str(i + first) for i in range(len(cells))] for first in (0, 1)):
            _note(f"column {name!r} counts the rows. If it is no coordinate, give --exclude {name!r}")


@contextmanager
def _with_caveat(caveat: str) -> Iterator[None]:
    """Where a command reads several files, the option that an error advises may not suit them all."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{error}. {caveat}") from None


def _classes(table: Table, column: int) -> Array:
    """A column of labels, numbered in the order in which they first appear; NaN where there is none."""
    numbers, labels = table.cells[column].replace("", None).factorize()
    if numbers.min() < 0 and not table.dialect.drop_missing:
        raise table.fault(numbers.argmin(), column)
    if not 2 <= len(labels) <= max(len(numbers) / 2, 2):
        values = "one value" if len(labels) == 1 else f"{len(labels)} different values"
        raise table.error(
            f"column {table.names[column]!r} has {values} in {len(numbers)} rows, so it holds no classes. "
            "Name the right column with --label"
        )
    return np.where(numbers < 0, np.nan, numbers)


def labelled_tables(
    folder: Path, label: str | None, exclude: Sequence[str], dialect: DialectOptions
) -> dict[str, tuple[Array, Any]]:
    """The points and classes of each table in a folder, by the name of its file."""
    tables = {}
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() in (".csv", ".tsv", ".xlsx") and not path.name.startswith((".", "~$")):
            with _with_caveat("An option holds for every file in the folder"):
                table = _read(path, dialect)
                classes = table.position(label) if label else len(table.names) - 1
                chosen = table.choose(unwanted=[table.names[classes], *names_in(table, exclude)])
                values = np.c_[table.numbers(chosen), _classes(table, classes)]
            values = values[_complete_rows(table, [*chosen, classes], values)]
            if not label:
                _note(f"the classes of {path} are its column {table.names[classes]!r}")
            tables[path.name] = values[:, :-1].copy(), values[:, -1].astype(int).tolist()
    if not tables:
        raise ValueError(f"{folder} holds no .csv, .tsv or .xlsx file")
    return tables


@dataclass(frozen=True)
class Data:
    """A table's points: `X` holds its `chosen` columns and its `kept` rows, scaled."""

    table: Table
    chosen: list[int]
    kept: Mask
    scaler: StandardScaler
    X: Array

    @classmethod
    def _of(
        cls, table: Table, chosen: list[int], scaler: StandardScaler | None, scale: bool = False
    ) -> "Data":
        X = table.numbers(chosen)
        kept = _complete_rows(table, chosen, X)
        scaler = scaler or StandardScaler(with_mean=scale, with_std=scale).fit(X[kept])
        return cls(table, chosen, kept, scaler, scaler.transform(X[kept]))

    @classmethod
    def load(cls, source: DataOptions) -> "Data":
        table = _read(source.file, source.dialect)
        chosen = table.choose(names_in(table, source.columns), names_in(table, source.exclude))
        data = cls._of(table, chosen, None, source.standardize)
        _note_unlike_units(data.names, data.X)
        if not source.columns:
            _note_counters(table, chosen)
        return data

    @classmethod
    def load_for(
        cls, model: SurfaceEstimator, file: Path, dialect: DialectOptions, columns: Sequence[str]
    ) -> "Data":
        """A file's rows in a saved model's columns and units: by name, or by place if a side has no names."""
        table, count = _read(file, dialect), model.n_features_in_
        names = model._columns or _numbered(count)
        numbered = all(re.fullmatch(r"x\d+", name) for name in names)  # as without a header
        by_name = {*names} <= {table.names[j] for j in table.numeric} if numbered else table.has_header
        with _with_caveat(f"Say with --columns which are the model's {', '.join(names)}"):
            chosen = _as_many(table, table.choose(names_in(table, columns) or names * by_name), count)
        return cls._of(table, chosen, model._scaler)

    def load_alike(self, file: Path, dialect: DialectOptions) -> "Data":
        """Another file's rows in the same columns and units: by name, or by place if one has no header."""
        with _with_caveat("For options that suit this file alone, use `svml fit --save` and `svml apply`"):
            table = _read(file, replace(dialect, omit_lines=()))
            if table.has_header and self.table.has_header:
                chosen = table.choose(self.names)
            else:
                chosen = self.chosen if len(table.names) == len(self.table.names) else table.choose()
            return self._of(table, _as_many(table, chosen, len(self.chosen)), self.scaler)

    @property
    def names(self) -> list[str]:
        return [self.table.names[j] for j in self.chosen]

    @property
    def own_names(self) -> list[str] | None:
        """None for x1, x2, …, which only stand in for a missing header."""
        return None if self.names == _numbered(len(self.chosen)) else self.names

    def summary(self) -> dict[str, Any]:
        return {
            "rows": len(self.X),
            **({"dropped_rows": len(self.kept) - len(self.X)} if self.table.dialect.drop_missing else {}),
            "columns": self.names,
            "unused_columns": _unused(self.table, self.chosen),
            "standardized": self.scaler.with_std,
        }

    def point(self, row: int, option: str) -> Array:
        """The point in a row of the file, counting from 0."""
        if row >= len(self.kept):
            raise ValueError(f"{option} is past the end: there are only {len(self.kept)} rows")
        if not self.kept[row]:
            raise ValueError(f"{option} is line {self.table.cells.index[row]}, which misses a value")
        return self.X[np.count_nonzero(self.kept[:row])]

    def in_file_units(self, points: Array) -> Array:
        return self.scaler.inverse_transform(points)

    def per_row(self, values: Any) -> list[Any]:
        """One of the values for each row of the file, and None for a row that was dropped."""
        return [*self._padded(values)]

    def _padded(self, values: Any) -> Iterator[Any]:
        items = map(np.asarray(values).item, range(len(self.X)))
        return items if self.kept.all() else (next(items) if kept else None for kept in self.kept)

    def csv_with(self, added: Sequence[tuple[str, Any]], suffix: str) -> bytes:
        """The whole table with more columns. A name that is taken gains an underscore."""
        header = list(self.table.names)
        for name, _ in added:
            while name in header:
                name += "_"
            header.append(name)
        columns = [*self.table.carried(self.chosen), *(self._padded(values) for _, values in added)]
        return csv_bytes(header, zip(*columns, strict=True), "\t" if suffix.lower() == ".tsv" else ",")


def _numbered(count: int) -> list[str]:
    return [f"x{j + 1}" for j in range(count)]


def _as_many(table: Table, chosen: list[int], count: int) -> list[int]:
    if len(chosen) != count:
        raise table.error(f"it gives {len(chosen)} numeric columns, but the fit has {count}")
    return chosen
