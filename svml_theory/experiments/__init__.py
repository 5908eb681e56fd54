"""Both experiments of the slides' Table 1, under the protocol in `docs/experiments.md`."""

from ._compare import compare
from ._summary import as_text as as_text  # for the command line

__all__ = ["compare"]
