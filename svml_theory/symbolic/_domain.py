"""Where a formula is defined. A proof must show this along with the formula."""

from typing import Any

from ._terms import Formula, Node, all_of, implies


def defined(node: Node) -> Formula:
    """That computing the node, from left to right, neither divides by zero nor roots a negative number."""
    return all_of({need.text: need for need in _needs(node, {})}.values())


def _needs(node: Node, known: dict[str, list[Formula]]) -> list[Formula]:
    if node.text in known:
        return known[node.text]
    needs: list[Formula] = []
    for position, child in enumerate(node.children):
        own = {need.text: need for need in _needs(child, known)}
        new = [own[text] for text in own if all(text != need.text for need in needs)]
        reached = _reached(node, position)
        needs += new if reached is None or not new else [implies(reached, all_of(new))]
    if node.operation == "/" and not (_is_constant(node.operands[1]) and node.operands[1].operands[0]):
        needs.append(node.operands[1] != 0)
    if node.operation == "sqrt":
        needs.append(node.operands[0] >= 0)
    known[node.text] = needs
    return needs


def _reached(node: Node, position: int) -> Formula | None:
    """The condition under which an operand is computed at all; None if it always is."""
    before: Any = node.children[:position]
    if not before or node.operation not in ("and", "or", "=>", "ite"):
        return None
    if node.operation == "or" or (node.operation, position) == ("ite", 2):
        return ~before[0]
    return all_of(before)


def _is_constant(node: Node) -> bool:
    return node.operation == "number"
