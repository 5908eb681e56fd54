"""How far a vector lies outside the cones of a conic program, or outside their duals."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._support import Array


def curved_breach(vector: Array, cones: Any, *, dual: bool, by_columns: bool) -> float:
    """The worst breach among the cones that follow the linear ones, each over the size of its own block.

    `by_columns` says that a semidefinite block holds its upper triangle column by column, not row by row.
    """
    breaches, start = [0.0], 0
    for kind, size, power in _blocks(cones):
        block, start = vector[start : start + size], start + size
        if block.any():
            block = block / np.abs(block).max()
            if kind == "second-order":
                breaches.append(float(np.linalg.norm(block[1:]) - block[0]))
            elif kind == "semidefinite":
                breaches.append(_semidefinite(block, by_columns))
            else:
                breaches.append(
                    _exponential(block, dual) if kind == "exponential" else _power(block, power, dual)
                )
    if start != len(vector):
        raise ValueError("the variant has a kind of cone that the certificate does not know")
    return float(np.max(breaches))


def _blocks(cones: Any) -> Iterator[tuple[str, int, float]]:
    yield from (("second-order", size, 0.0) for size in getattr(cones, "soc", []))
    yield from (("semidefinite", side * (side + 1) // 2, 0.0) for side in getattr(cones, "psd", []))
    yield from [("exponential", 3, 0.0)] * getattr(cones, "exp", 0)
    yield from (("power", 3, power) for power in getattr(cones, "p3d", []))


def _semidefinite(block: Array, by_columns: bool) -> float:
    side = int(np.sqrt(2 * len(block)))
    half = np.zeros((side, side))
    half[np.tril_indices(side) if by_columns else np.triu_indices(side)] = block
    matrix = (half + half.T) / np.where(np.eye(side), 2, np.sqrt(2))  # off the diagonal, √2 × is stored
    return -float(np.linalg.eigvalsh(matrix)[0])


def _exponential(block: Array, dual: bool) -> float:
    """y exp(x/y) ≤ z with y > 0, or its closure x ≤ 0 = y ≤ z. The dual is the same cone, turned."""
    x, y, z = (block[0] - block[1], -block[0], block[2]) if dual else block
    with np.errstate(over="ignore"):
        inside = y * np.exp(x / y) - z if y > 0 else np.inf
    return float(min(inside, max(x, abs(y), -z)))


def _power(block: Array, power: float, dual: bool) -> float:
    """x^power y^(1 − power) ≥ |z| with x, y ≥ 0."""
    x, y, z = block / [power, 1 - power, 1] if dual else block
    return float(max(-x, -y, abs(z) - max(x, 0) ** power * max(y, 0) ** (1 - power)))
