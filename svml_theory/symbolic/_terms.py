"""Real-valued terms, and formulas about them.

They are kept as written. SymPy would turn x/x into 1, and Z3 gives x/0 any value that it likes, so
neither could say where a formula is undefined.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import reduce
from itertools import count
from numbers import Rational
from typing import Any

DECIMAL_DIGITS = 12  # a float with more was computed, like 1/3, and is not the number that was meant


@dataclass(frozen=True)
class Symbol:
    """The name of a number or a vector. A row's own has an index: a letter for any row, or a row's number."""

    name: str
    index: str | int | None = None
    serial: int = field(default_factory=count().__next__, compare=False)  # the order of declaration

    def __str__(self) -> str:
        return self.name if self.index is None else f"{self.name}[{self.index}]"


class Node:
    """An operation and its operands. Two nodes are the same if their `text` is."""

    __array_ufunc__ = None  # so that NumPy's scalars defer to the operators here

    def __init__(self, operation: str, *operands: Any) -> None:
        self.operation, self.operands = operation, operands
        self.text = f"({operation} {' '.join(map(str, operands))})"
        self.children = [operand for operand in operands if isinstance(operand, Node)]
        own = {o.index for o in operands if isinstance(o, Symbol) and isinstance(o.index, str)}
        bound = operands[:1] if operation == "sum" else ()
        self.indices: set[str] = own.union(*(child.indices for child in self.children)).difference(bound)

    def __repr__(self) -> str:
        return self.text

    def __bool__(self) -> bool:
        raise TypeError(
            "a formula is not yet true or false: write (a < b) & (b < c) for a < b < c, "
            "& | ~ for and, or, not, and maximum, minimum, where for max, min, if"
        )


class Formula(Node):
    """A condition. Combine them with ``&``, ``|``, ``~``, `implies`, and ``==`` for "if and only if"."""

    def __and__(self, other: "Formula") -> "Formula":
        return Formula("and", self, formula(other))

    def __or__(self, other: "Formula") -> "Formula":
        return Formula("or", self, formula(other))

    def __invert__(self) -> "Formula":
        return Formula("not", self)

    def __eq__(self, other: Any) -> "Formula":  # type: ignore[override]
        return Formula("iff", self, formula(other))

    def __ne__(self, other: Any) -> "Formula":  # type: ignore[override]
        return ~(self == other)


def _binary(build: Any) -> Any:
    """An operator that leaves a vector on its right to the vector."""
    return lambda self, other: build(self, term(other)) if _is_scalar(other) else NotImplemented


def _is_scalar(operand: Any) -> bool:
    return isinstance(operand, Term | Rational | float)


class Term(Node):
    """A real number that depends on variables. Arithmetic gives terms, and comparisons give formulas."""

    __add__ = _binary(lambda a, b: Term("+", a, b))
    __radd__ = _binary(lambda a, b: b + a)
    __sub__ = _binary(lambda a, b: a + -b)
    __rsub__ = _binary(lambda a, b: b + -a)
    __mul__ = _binary(lambda a, b: Term("*", a, b))
    __rmul__ = _binary(lambda a, b: b * a)
    __truediv__ = _binary(lambda a, b: Term("/", a, b))
    __rtruediv__ = _binary(lambda a, b: b / a)
    __le__ = _binary(lambda a, b: Formula("<=", a, b))
    __lt__ = _binary(lambda a, b: Formula("<", a, b))
    __ge__ = _binary(lambda a, b: b <= a)
    __gt__ = _binary(lambda a, b: b < a)
    __eq__ = _binary(lambda a, b: Formula("=", a, b))
    __ne__ = _binary(lambda a, b: ~(a == b))

    def __neg__(self) -> "Term":
        return -1 * self

    def __abs__(self) -> "Term":
        return where(self >= 0, self, -self)

    def __pow__(self, exponent: int) -> "Term":
        if not isinstance(exponent, int) or exponent < 1:
            raise TypeError(f"an exponent must be 1, 2, 3, ..., not {exponent!r}; use sqrt(x) or 1 / x")
        return reduce(Term.__mul__, [self] * exponent)


def term(number: Any) -> Term:
    """A term as it is, or a constant: an integer, a fraction or a short decimal."""
    if isinstance(number, Term):
        return number
    if not _is_scalar(number):
        raise TypeError(f"expected a number or a term, not a {type(number).__name__}")
    if isinstance(number, float) and float(f"{number:.{DECIMAL_DIGITS}g}") != number:
        raise TypeError(f"{number!r} has been rounded; write Fraction(1, 3) or x / 3, and sqrt(2)")
    return Term("number", Fraction(str(number)))


def formula(condition: Any) -> Formula:
    if not isinstance(condition, Formula):
        raise TypeError(
            f"expected a condition on variables, such as x <= y, not a {type(condition).__name__}"
        )
    return condition


def symbols(names: str, index: str | None) -> list[Symbol]:
    words = names.replace(",", " ").split()
    if not all(word.isidentifier() for word in [*words, index or "i"]):
        raise ValueError(f'names must be like "R D p", and an index like "i", not {names!r} and {index!r}')
    return [Symbol(word, index) for word in words]


def reals(names: str, index: str | None = None) -> Any:
    """Real variables: ``R, D = reals("R D")``. With an index, such as ``"i"``, each row has its own."""
    variables = [Term("real", symbol) for symbol in symbols(names, index)]
    return variables[0] if len(variables) == 1 else variables


def sqrt(radicand: Any) -> Term:
    """The root that is not negative. A proof must show that the radicand is not negative either."""
    return Term("sqrt", term(radicand))


def where(condition: Formula, then: Any, otherwise: Any) -> Term:
    """`then` where the condition holds, and `otherwise` elsewhere."""
    return Term("ite", formula(condition), term(then), term(otherwise))


def maximum(*terms: Any) -> Term:
    """The largest of the terms."""
    return reduce(lambda a, b: where(a >= b, a, b), map(term, terms))


def minimum(*terms: Any) -> Term:
    """The smallest of the terms."""
    return reduce(lambda a, b: where(a <= b, a, b), map(term, terms))


def implies(condition: Formula, consequence: Formula) -> Formula:
    """If the condition holds, so does the consequence."""
    return Formula("=>", formula(condition), formula(consequence))


def all_of(conditions: Iterable[Formula]) -> Formula:
    """Every one of the conditions holds."""
    return Formula("and", *map(formula, conditions))


def nodes(roots: Iterable[Node], *, into_sums: bool = True) -> Iterator[Node]:
    """Each distinct node once, from left to right."""
    seen, stack = set(), list(roots)[::-1]
    while stack:
        node = stack.pop()
        if node.text not in seen:
            seen.add(node.text)
            yield node
            stack += node.children[::-1] if into_sums or node.operation != "sum" else []
