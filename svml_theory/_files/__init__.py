"""Users' tables in, and results out."""

from ._layout import Dialect
from ._output import check_targets, csv_bytes, figure_bytes, json_text, write_all
from ._table import Table, read_table

__all__ = [
    "Dialect",
    "Table",
    "check_targets",
    "csv_bytes",
    "figure_bytes",
    "json_text",
    "read_table",
    "write_all",
]
