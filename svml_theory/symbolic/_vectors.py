"""Vectors of any dimension. They have no coordinates to read, so a formula sees only their inner products."""

from typing import Any

from ._terms import Formula, Symbol, Term, all_of, sqrt, symbols, term


class Vector:
    """A linear combination of named vectors. ``u @ v`` is the inner product."""

    __array_ufunc__ = None

    def __init__(self, parts: dict[Symbol, Term]) -> None:
        self.parts = parts

    def __add__(self, other: "Vector") -> "Vector":
        theirs = _vector(other).parts
        return Vector(self.parts | theirs | {v: a + theirs[v] for v, a in self.parts.items() if v in theirs})

    def __sub__(self, other: "Vector") -> "Vector":
        return self + -_vector(other)

    def __neg__(self) -> "Vector":
        return -1 * self

    def __mul__(self, factor: Any) -> "Vector":
        return Vector({v: term(factor) * a for v, a in self.parts.items()})

    __rmul__ = __mul__

    def __truediv__(self, divisor: Any) -> "Vector":
        return Vector({v: a / term(divisor) for v, a in self.parts.items()})

    def __matmul__(self, other: "Vector") -> Term:
        first, *rest = (
            a * b * Term("dot", *sorted((u, v), key=str))
            for u, a in self.parts.items()
            for v, b in _vector(other).parts.items()
        )
        return sum(rest, first)

    def __eq__(self, other: Any) -> Formula:  # type: ignore[override]
        """The difference is zero: it is at right angles to each vector that it is made of."""
        difference = self if isinstance(other, int) and other == 0 else self - other
        return all_of(difference @ Vector({v: term(1)}) == 0 for v in difference.parts)

    def __ne__(self, other: Any) -> Formula:  # type: ignore[override]
        return ~(self == other)


def _vector(operand: Any) -> Vector:
    if not isinstance(operand, Vector):
        raise TypeError(f"expected a vector, not a {type(operand).__name__}")
    return operand


def vectors(names: str, index: str | None = None) -> Any:
    """Vector variables: ``w, c = vectors("w c")``. With an index, such as ``"i"``, each row has its own."""
    variables = [Vector({symbol: term(1)}) for symbol in symbols(names, index)]
    return variables[0] if len(variables) == 1 else variables


def norm(v: Vector) -> Term:
    """The length of a vector."""
    return sqrt(v @ v)


def parallel(u: Vector, v: Vector) -> Formula:
    """One vector is a multiple of the other."""
    return (u @ v) ** 2 == (u @ u) * (v @ v)
