"""Compute a term or a formula for given values, without Z3."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

import numpy as np
import sympy as sp

from ._terms import Formula, Node, Symbol

# By name. A vector is a sequence, a row's variable is a sequence over the rows, and ROWS gives their number.
Values = Mapping[str, Any]
ROWS = "rows"
ROOT_BITS = 200


def exactly(node: Node, values: Values) -> Any:
    """The value in fractions and algebraic numbers. Raises ArithmeticError where it is undefined."""
    return _Evaluation(_as_fractions(values), _exact_root).of(node)


def approximately(node: Node, values: Values) -> float:
    """The value for floats, to hold against the library's. Only roots and the result are rounded."""
    result = _Evaluation(_as_fractions(values), _rounded_root).of(node)
    return bool(result) if isinstance(node, Formula) else float(result)


def _as_fractions(values: Any) -> Any:
    if isinstance(values, Mapping):
        return {name: _as_fractions(entry) for name, entry in values.items()}
    if isinstance(values, list | tuple | np.ndarray):
        return [_as_fractions(entry) for entry in values]
    return values if isinstance(values, sp.Expr) else Fraction(np.asarray(values).item())


@dataclass
class _Evaluation:
    values: Values
    root: Callable[[Any], Any]
    rows: dict[str, int] = field(default_factory=dict)  # the row that each index stands for
    known: dict[str, Any] = field(default_factory=dict)

    def of(self, node: Node) -> Any:
        key = node.text + str([self.rows[index] for index in sorted(node.indices)])
        if key not in self.known:
            self.known[key] = self._compute(node.operation, node.operands)
        return self.known[key]

    def _compute(self, operation: str, operands: Any) -> Any:
        results = map(self.of, operands)  # lazy, so a condition guards what follows it
        match operation:
            case "number":
                return operands[0]
            case "real":
                return self._given(operands[0])
            case "dot":
                return sum(a * b for a, b in zip(*map(self._given, operands), strict=True))
            case "sum":
                index, summand = operands
                rows = range(int(self.values[ROWS]))
                return sum(replace(self, rows=self.rows | {index: row}).of(summand) for row in rows)
            case "+":
                return sum(results)
            case "*":
                return math.prod(results)
            case "/":
                return _quotient(*results)
            case "sqrt":
                return self.root(*results)
            case "ite":
                return self.of(operands[1] if next(results) else operands[2])
            case "=" | "<=" | "<":
                return _sign(next(results) - next(results)) in {"=": [0], "<=": [-1, 0], "<": [-1]}[operation]
            case "and":
                return all(results)
            case "or":
                return any(results)
            case "not":
                return not next(results)
            case "=>":
                return not next(results) or next(results)
            case "iff":
                return next(results) == next(results)
        raise NotImplementedError(operation)

    def _given(self, symbol: Symbol) -> Any:
        given = self.values[symbol.name]
        if symbol.index is None:
            return given
        return given[self.rows[symbol.index] if isinstance(symbol.index, str) else symbol.index]


def _sign(number: Any) -> int:
    if isinstance(number, sp.Expr) and not number.is_Rational:
        # Digits cannot show that a number is zero; its minimal polynomial can.
        if sp.minimal_polynomial(number).is_Symbol:
            return 0
        number = number.evalf(strict=True, maxn=10_000)
    return bool(number > 0) - bool(number < 0)


def _quotient(dividend: Any, divisor: Any) -> Any:
    if not _sign(divisor):
        raise ZeroDivisionError("it divides by zero")
    return dividend / divisor


def _exact_root(radicand: Any) -> Any:
    sign = _sign(radicand)
    if sign < 0:
        raise ArithmeticError("it takes the root of a negative number")
    root = sp.sqrt(radicand) if sign else sp.Integer(0)
    return Fraction(root.p, root.q) if root.is_Rational else root


def _rounded_root(radicand: Fraction) -> Fraction:
    numerator, denominator = radicand.as_integer_ratio()
    return Fraction(math.isqrt(numerator * denominator << 2 * ROOT_BITS), denominator << ROOT_BITS)
