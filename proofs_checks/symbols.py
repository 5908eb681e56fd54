"""The algebra in SymPy, and the means to hold each expression against the library function it is about."""

from collections.abc import Callable
from typing import Any

import sympy as sp

from .strategies import Discs

m, p = sp.symbols("m p", nonnegative=True)
R, D = sp.symbols("R D", positive=True)
r = sp.Symbol("r", nonnegative=True)

RADIUS_SQUARED = (m + r) ** 2 + p**2
LEFT_OF_8 = RADIUS_SQUARED.subs(r, R) / (1 + D * p) ** 2  # for b = 0
LEFT_OF_7 = LEFT_OF_8 * D**2


def at(expression: Any) -> Callable[[Discs], float]:
    """The expression as a function of a generated case."""
    function = sp.lambdify((m, p, r, R, D), expression, "math")
    return lambda case: float(function(case.m, case.p, case.r, case.R, case.D))


def is_zero(expression: Any) -> bool:
    return bool(sp.simplify(expression) == 0)


def vector(*entries: Any) -> Any:
    return sp.Matrix([sp.Rational(entry) for entry in entries])


def floats(value: Any) -> list[float]:
    return [float(entry) for entry in value]


def projection(w: Any, b: Any, x: Any) -> Any:
    """(6), exactly: the point x projected onto the plane."""
    return x - (b + w.dot(x)) / w.dot(w) * w


def smallest_ball_squared(points: list[Any]) -> Any:
    """The squared radius for a set that is symmetric about its mean.

    The ball about the mean holds it, and no smaller ball holds the farthest point and its mirror image.
    """
    mean = sum(points[1:], points[0]) / len(points)
    if not all(any((2 * mean - x - z).expand().is_zero_matrix for z in points) for x in points):
        raise ValueError("the set is not symmetric")
    return max(sp.expand((x - mean).dot(x - mean)) for x in points)
