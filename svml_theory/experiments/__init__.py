"""Both experiments of the slides' Table 1, under the protocol in `docs/experiments.md`."""

from ._compare import compare

__all__ = ["compare"]
