"""Statements about real numbers, vectors and sums over rows, decided in every dimension and for every n.

`terms`, `vectors` and `sums` are the language. `expansion` multiplies a term out, and `statement` and
`goals` bring a proof to polynomial goals, for a certificate or for Z3. `evaluation` computes a term as it is
written. docs/proofs.md says why that is sound.
"""

from ._evaluation import approximately, exactly
from ._printing import latex
from ._program import Program, UnfitData
from ._proof import Decision, Proof
from ._sums import substitute, total
from ._terms import Formula, Term, all_of, implies, maximum, minimum, reals, sqrt, where
from ._vectors import Vector, norm, parallel, vectors

__all__ = [
    "Decision",
    "Formula",
    "Program",
    "Proof",
    "Term",
    "UnfitData",
    "Vector",
    "all_of",
    "approximately",
    "exactly",
    "implies",
    "latex",
    "maximum",
    "minimum",
    "norm",
    "parallel",
    "reals",
    "sqrt",
    "substitute",
    "total",
    "vectors",
    "where",
]
