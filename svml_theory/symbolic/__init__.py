"""Statements about real numbers, vectors and sums over rows, decided in every dimension and for every n.

`terms`, `vectors` and `sums` are the language, `encoding` puts it to Z3, `evaluation` computes it without
Z3, and `proof` draws the conclusion. docs/proofs.md says why that is sound.
"""

from ._evaluation import approximately
from ._proof import Decision, Proof
from ._sums import total
from ._terms import Formula, Term, all_of, implies, maximum, minimum, reals, sqrt, where
from ._vectors import Vector, norm, parallel, vectors

__all__ = [
    "Decision",
    "Formula",
    "Proof",
    "Term",
    "Vector",
    "all_of",
    "approximately",
    "implies",
    "maximum",
    "minimum",
    "norm",
    "parallel",
    "reals",
    "sqrt",
    "total",
    "vectors",
    "where",
]
