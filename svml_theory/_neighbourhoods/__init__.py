"""One model of the rows: a manifold, blurred by noise that may vary along it, on a uniform background."""

from ._density import held_out, significant
from ._describe import describe
from ._model import RowModel

__all__ = ["RowModel", "describe", "held_out", "significant"]
