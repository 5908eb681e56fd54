"""Sums over any number of rows.

All that a proof knows of them is that they are linear, that n ≥ 1, and that a comparison which holds in
every row holds for the sums. So it cannot depend on n.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from itertools import product
from typing import Any

from ._domain import defined
from ._terms import Formula, Node, Symbol, Term, all_of, term


def total(summand: Any, index: str = "i") -> Term:
    """The sum over all rows. ``total(1)`` is their number, n."""
    if index in defined(term(summand)).indices:
        raise TypeError("a row's own divisor or root cannot stand in a sum: give it a variable of its own")
    first, *rest = (
        outside * Term("sum", index, reduce(Term.__mul__, sorted(inside, key=str), term(1)))
        for outside, inside in _monomials(term(summand), index)
    )
    return sum(rest, first)


def _monomials(summand: Term, index: str) -> list[tuple[Term, list[Term]]]:
    """The term multiplied out: of each product, the part that is the same in every row, and the others."""
    if index not in summand.indices:
        return [(summand, [])]
    operation, operands = summand.operation, summand.operands
    if operation == "+":
        return [monomial for operand in operands for monomial in _monomials(operand, index)]
    if operation == "*":
        pairs = product(*(_monomials(operand, index) for operand in operands))
        return [(a * b, left + right) for (a, left), (b, right) in pairs]
    if operation == "/" and index not in operands[1].indices:
        return [(outside / operands[1], inside) for outside, inside in _monomials(operands[0], index)]
    return [(term(1), [summand])]


def added_up(comparison: Formula, index: str) -> Formula:
    """What follows for the sums, if the comparison holds in every row."""
    if comparison.operation not in ("=", "<=", "<"):
        raise TypeError("only an equation or an inequality can be added up over the rows")
    return Formula(comparison.operation, *(total(side, index) for side in comparison.operands))


def for_rows(condition: Formula, n: int) -> Formula:
    """The condition written out for exactly n rows. A free index stands for each of them."""
    indices = sorted(condition.indices)
    return all_of(
        written_out(condition, n, dict(zip(indices, rows, strict=True)))
        for rows in product(range(n), repeat=len(indices))
    )


def written_out(node: Any, n: int, rows: Mapping[str, int]) -> Any:
    """The node with each sum as its n terms, and each free index as the row that `rows` gives it."""
    if isinstance(node, Symbol):
        return replace(node, index=rows[node.index]) if isinstance(node.index, str) else node
    if not isinstance(node, Node):
        return node
    if node.operation == "sum":
        index, summand = node.operands
        return Term("+", *(written_out(summand, n, {**rows, index: row}) for row in range(n)))
    return type(node)(node.operation, *(written_out(operand, n, rows) for operand in node.operands))
