"""A program with its data: the cvxpy problem, the answer, and strict bounds on the optimum."""

from ._answer import Answer
from ._posed import Posed

__all__ = ["Answer", "Posed"]
