"""The surface f = 0: its values, its gradient and its nearest points."""

from ._projection import Projection
from ._surface import Surface

__all__ = ["Projection", "Surface"]
