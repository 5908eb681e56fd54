"""What every layer needs: argument checks, array types, point clouds and BLAS threads."""

from . import exact, synthetic
from . import validation as valid
from ._latex import latex_text
from ._points import background, sample, spread
from ._refit import all_or_nothing
from ._threads import one_blas_thread
from .validation import Array, Indices, Mask

__all__ = [
    "Array",
    "Indices",
    "Mask",
    "all_or_nothing",
    "background",
    "exact",
    "latex_text",
    "one_blas_thread",
    "sample",
    "spread",
    "synthetic",
    "valid",
]
