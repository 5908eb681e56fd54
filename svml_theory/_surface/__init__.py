"""The surface f = 0: its values, its gradient and its nearest points."""

from ._expansion import Expansion
from ._projection import Projection, Projector

__all__ = ["Expansion", "Projection", "Projector"]
