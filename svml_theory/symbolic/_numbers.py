"""Read a Python number exactly, and refuse a float that is not the number that was meant.

Python rounds 1 + 1e-17 to 1.0 before any term sees it. Only the source shows that, so it is read.
"""

import ast
import inspect
import linecache
import math
import operator
from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from numbers import Rational
from typing import Any

DECIMAL_DIGITS = 12  # a float with more was computed, like 1/3
LARGEST_EXPONENT = 2000  # far past the range of floats, and still quick in fractions
ARITHMETIC: dict[type, Any] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}
ADVICE = "write an integer, Fraction(1, 3), x / 3 or sqrt(2)"


def exact(number: Any) -> Fraction:
    """An integer, a fraction or a short decimal."""
    if isinstance(number, bool) or not isinstance(number, Rational | float):
        raise TypeError(f"expected a number or a term, not a {type(number).__name__}")
    if isinstance(number, float):
        _check_float(float(number))
    return Fraction(str(number))


def _check_float(number: float) -> None:
    if not math.isfinite(number):
        raise TypeError(f"{number} is not a real number; for no bound, leave the condition out")
    if float(f"{number:.{DECIMAL_DIGITS}g}") != number:
        raise TypeError(f"{number!r} has been rounded; {ADVICE}")
    source, names = _caller()
    typed = False
    for part in _plain_arithmetic(source):
        with suppress(ArithmeticError, LookupError):  # it is not made of plain numbers
            computed, meant = _both_ways(part, source, names)
            if isinstance(computed, float) and abs(computed) == abs(number):
                if meant != Fraction(str(computed)):
                    written = ast.get_source_segment(source, part)
                    raise TypeError(f"{written} has been rounded to {computed!r}; {ADVICE}")
                typed = True
    if number.is_integer() and not typed:  # what math.cos(1e-9) and math.exp(-800) give
        raise TypeError(f"{number!r} may have been rounded; {ADVICE}")


def _caller() -> tuple[str, Mapping[str, Any]]:
    """The source and the variables of the nearest code outside this package."""
    frame: Any = inspect.currentframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(__package__):
        frame = frame.f_back
    return "".join(linecache.getlines(frame.f_code.co_filename)), frame.f_globals | dict(frame.f_locals)


@lru_cache(maxsize=16)
def _plain_arithmetic(source: str) -> list[ast.AST]:
    with suppress(SyntaxError):
        return [part for part in ast.walk(ast.parse(source)) if isinstance(part, ast.BinOp | ast.Constant)]
    return []


def _both_ways(part: ast.AST, source: str, names: Mapping[str, Any]) -> tuple[Any, Fraction]:
    """The value as Python computes it, and in fractions."""
    match part:
        case ast.Constant(float(value)) if math.isfinite(value):
            return value, _typed(source, part)
        case ast.Constant(int(value)):
            return value, Fraction(value)
        case ast.Name(name) if isinstance(names[name], int | float) and abs(names[name]) < math.inf:
            return names[name], Fraction(str(names[name] * 1))
        case ast.UnaryOp(ast.USub(), operand):
            computed, meant = _both_ways(operand, source, names)
            return -computed, -meant
        case ast.BinOp(left, sign, right):
            (a, exact_a), (b, exact_b) = _both_ways(left, source, names), _both_ways(right, source, names)
            if not isinstance(sign, ast.Pow) or abs(b) <= LARGEST_EXPONENT:
                return ARITHMETIC[type(sign)](a, b), ARITHMETIC[type(sign)](exact_a, exact_b)
    raise LookupError


@lru_cache(maxsize=1024)
def _typed(source: str, literal: ast.AST) -> Fraction:
    return Fraction(str(ast.get_source_segment(source, literal)))
