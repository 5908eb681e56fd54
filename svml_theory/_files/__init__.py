"""Users' tables in."""

from ._layout import Dialect
from ._table import Table, read_table

__all__ = ["Dialect", "Table", "read_table"]
