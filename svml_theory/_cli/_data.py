"""From a command's options to its matrix of points, and from its results back to a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import numpy as np
from sklearn.preprocessing import StandardScaler

from .._files import Dialect, Table, read_table
from .._output import csv_bytes
from .._support import Array
from ._options import DataOptions, DialectOptions

UNLIKE_RANGES = 20  # past this ratio, the narrower column has almost no say in a distance


def _read(path: Path, dialect: DialectOptions) -> Table:
    return read_table(path, Dialect(**vars(dialect)))


def names_in(table: Table, values: Sequence[str]) -> list[str]:
    """Each value is a list with commas, unless it is itself the name of a column."""
    return [name for value in values for name in ([value] if value in table.names else value.split(","))]


def _unused(table: Table, used: Sequence[int]) -> list[str]:
    return [name for j, name in enumerate(table.names) if j not in used]


def _announce(table: Table, used: Sequence[int]) -> None:
    """Say what was passed over, where it cannot mix with a result."""
    for title in table.layout.titles:
        click.echo(f"Note: line {title.line} of {table.path} was skipped as a title", err=True)
    if unused := _unused(table, used):
        click.echo(f"Note: unused columns of {table.path}: {', '.join(map(repr, unused))}", err=True)


def _note_unlike_units(names: list[str], X: Array) -> None:
    ranges = np.ma.masked_equal(np.ptp(X, axis=0), 0)  # a constant column does no harm
    if ranges.count() and ranges.max() > UNLIKE_RANGES * ranges.min():
        click.echo(
            f"Note: {names[ranges.argmax()]!r} has {ranges.max() / ranges.min():.3g} times the range of "
            f"{names[ranges.argmin()]!r}. If their units differ, give --standardize",
            err=True,
        )


def labelled_tables(
    folder: Path, label: str | None, exclude: Sequence[str], dialect: DialectOptions
) -> dict[str, tuple[Array, Any]]:
    """The points and classes of each table in a folder, by the name of its file."""
    tables = {}
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() in (".csv", ".tsv") and not path.name.startswith((".", "~$")):
            table = _read(path, dialect)
            classes = table.position(label) if label else len(table.names) - 1
            chosen = table.choose(unwanted=[table.names[classes], *names_in(table, exclude)])
            _announce(table, [*chosen, classes])
            if not label:
                click.echo(f"Note: the classes of {path} are its column {table.names[classes]!r}", err=True)
            tables[path.name] = table.numbers(chosen), table.classes(classes)
    if not tables:
        raise ValueError(f"{folder} holds no .csv or .tsv file")
    return tables


@dataclass(frozen=True)
class Data:
    table: Table
    chosen: list[int]
    scaler: StandardScaler
    X: Array

    def __post_init__(self) -> None:
        _announce(self.table, self.chosen)

    @classmethod
    def load(cls, source: DataOptions) -> "Data":
        table = _read(source.file, source.dialect)
        chosen = table.choose(names_in(table, source.columns), names_in(table, source.exclude))
        scaler = StandardScaler(with_mean=source.standardize, with_std=source.standardize)
        data = cls(table, chosen, scaler, scaler.fit_transform(table.numbers(chosen)))
        _note_unlike_units(data.names, data.X)
        return data

    def load_alike(self, file: Path, dialect: DialectOptions) -> "Data":
        """Another file's rows in the same columns and units: by name, or by place if one has no header."""
        table = _read(file, dialect)
        if table.layout.header and self.table.layout.header:
            chosen = table.choose(self.names)
        else:
            chosen = self.chosen if len(table.names) == len(self.table.names) else table.choose()
        if len(chosen) != len(self.chosen):
            raise ValueError(
                f"{file}: it has {len(chosen)} numeric columns, but the fit has {len(self.chosen)}"
            )
        return Data(table, chosen, self.scaler, self.scaler.transform(table.numbers(chosen)))

    @classmethod
    def load_named(
        cls, file: Path, dialect: DialectOptions, names: Sequence[str], scaler: StandardScaler | None
    ) -> "Data":
        """A file's rows in a saved model's columns and units: by name, or by place if there are no names."""
        table = _read(file, dialect)
        named = table.layout.header and list(names) != [f"x{j + 1}" for j in range(len(names))]
        chosen = table.choose(names if named else ())
        if len(chosen) != len(names):
            raise ValueError(f"{file}: it has {len(chosen)} numeric columns, but the fit has {len(names)}")
        X = table.numbers(chosen)
        scaler = scaler or StandardScaler(with_mean=False, with_std=False).fit(X)
        return cls(table, chosen, scaler, scaler.transform(X))

    def per_row(self, values: Any) -> list[Any]:
        """One of the values for each row of the file, and None for a row that was dropped."""
        return np.asarray(values).tolist()

    def point(self, row: int, option: str) -> Array:
        """The point in a row of the file, counting from 0."""
        if row >= len(self.X):
            raise ValueError(f"{option} is past the end: there are only {len(self.X)} rows")
        return self.X[row]

    @property
    def names(self) -> list[str]:
        return [self.table.names[j] for j in self.chosen]

    @property
    def unused(self) -> list[str]:
        return _unused(self.table, self.chosen)

    def summary(self) -> dict[str, Any]:
        return {
            "rows": len(self.X),
            "columns": self.names,
            "unused_columns": self.unused,
            "standardized": self.scaler.with_std,
        }

    def in_file_units(self, points: Array) -> Array:
        return self.scaler.inverse_transform(points)

    def csv_with(self, added: Sequence[tuple[str, Any]], suffix: str) -> bytes:
        """The whole table with more columns. A name that is taken gains an underscore."""
        header = list(self.table.names)
        for name, _ in added:
            while name in header:
                name += "_"
            header.append(name)
        columns = [*self.table.carried(self.chosen), *(np.asarray(values).tolist() for _, values in added)]
        return csv_bytes(header, zip(*columns, strict=True), "\t" if suffix.lower() == ".tsv" else ",")
