"""Users' tables in: a file's bytes become text, its lines rows, and its rows named columns."""

from ._formats import Dialect
from ._table import Table

__all__ = ["Dialect", "Table"]
