"""How far a vector lies outside the cones of a conic program, or outside their duals."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._support import Array


def curved_breach(vector: Array, cones: Any, *, dual: bool, by_columns: bool) -> float:
    """The worst breach among the cones that follow the linear ones, each over the size of its own block.

    `by_columns` says that a semidefinite block holds its upper triangle column by column, not row by row.
    """
    blocks: list[tuple[int, Callable[[Array], float]]] = [
        *((size, _second_order) for size in cones.soc),
        *((side * (side + 1) // 2, partial(_semidefinite, side, by_columns)) for side in cones.psd),
        *[(3, partial(_exponential, dual))] * cones.exp,
        *((3, partial(_power, power, dual)) for power in cones.p3d),
    ]
    *pieces, rest = np.split(vector, np.cumsum([size for size, _ in blocks], dtype=int))
    if len(rest):
        raise ValueError("the variant has a kind of cone that the certificate does not know")
    tests = zip(pieces, (breach for _, breach in blocks), strict=True)
    return float(np.max([breach(x / np.abs(x).max()) for x, breach in tests if x.any()], initial=0))


def inward_directions(cones: Any, *, by_columns: bool) -> list[Array]:
    """For each curved cone, the centre of a unit ball that lies inside it."""
    triangle = np.tril_indices if by_columns else np.triu_indices
    return [
        *(np.append(np.sqrt(2), np.zeros(size - 1)) for size in cones.soc),
        *(np.eye(side)[triangle(side)] for side in cones.psd),
        *[np.array([-3.0, 2, 4])] * cones.exp,
        *[np.array([2.0, 2, 0])] * len(cones.p3d),
    ]


def _second_order(block: Array) -> float:
    return float(np.linalg.norm(block[1:]) - block[0])


def _semidefinite(side: int, by_columns: bool, block: Array) -> float:
    half = np.zeros((side, side))
    half[np.tril_indices(side) if by_columns else np.triu_indices(side)] = block
    matrix = (half + half.T) / np.where(np.eye(side), 2, np.sqrt(2))  # off the diagonal, √2 × is stored
    return -float(np.linalg.eigvalsh(matrix)[0])


def _exponential(dual: bool, block: Array) -> float:
    """y exp(x/y) ≤ z with y > 0, or its closure x ≤ 0 = y ≤ z. The dual is the same cone, turned."""
    x, y, z = (block[0] - block[1], -block[0], block[2]) if dual else block
    with np.errstate(over="ignore"):
        inside = y * np.exp(x / y) - z if y > 0 else np.inf
    return float(min(inside, max(x, abs(y), -z)))


def _power(power: float, dual: bool, block: Array) -> float:
    """x^power y^(1 − power) ≥ |z| with x, y ≥ 0."""
    x, y, z = block / [power, 1 - power, 1] if dual else block
    return float(max(-x, -y, abs(z) - max(x, 0) ** power * max(y, 0) ** (1 - power)))
