"""The warning for a poor fit, and the way to fit without it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

judging = ContextVar("judging", default=True)


class PoorFitWarning(UserWarning):
    """The surface does not describe the data, however well its problem was solved. See ``quality_``."""


@contextmanager
def unjudged() -> Iterator[None]:
    """Fits in this block neither warn of a poor surface nor spend time on it. ``quality_`` still works."""
    token = judging.set(False)
    try:
        yield
    finally:
        judging.reset(token)
