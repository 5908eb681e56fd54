"""Convex quadratic programs in symbols: their duals, their KKT conditions, and their answers."""

from ._program import Program
from ._scope import UnfitData

__all__ = ["Program", "UnfitData"]
