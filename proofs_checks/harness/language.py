"""The language of proofs, so that a file of conjectures needs only one import."""

from svml_theory.symbolic import (
    Proof,
    implies,
    maximum,
    minimum,
    norm,
    parallel,
    reals,
    sqrt,
    total,
    vectors,
    where,
)

__all__ = [
    "Proof",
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
