"""Turn formulas into polynomial conditions on a few real numbers, which is what Z3 can decide.

Any k vectors have lower-triangular coordinates, with no negative number on the diagonal, in some
orthonormal basis of k dimensions. So what holds for those coordinates holds in every dimension. SymPy
cancels each term to a quotient of polynomials; a root, a choice and a sum each become one more variable.
"""

import math
from collections.abc import Sequence
from typing import Any

import z3
from sympy import QQ
from sympy.polys.fields import field

from ._terms import Formula, Node, Symbol, nodes

OPAQUE = ("real", "sum", "sqrt", "ite")


class Encoding:
    """SMT-LIB for the formulas that it is given, and for others made of the same parts.

    It agrees with a formula wherever that is defined, and says nothing of it elsewhere.
    """

    def __init__(self, formulas: Sequence[Formula]) -> None:
        parts = list(nodes(formulas, into_sums=False))
        named = {v for part in parts if part.operation == "dot" for v in part.operands}
        vectors = sorted(named, key=lambda v: (v.serial, str(v)))  # the first has the fewest coordinates
        opaque = [part for part in parts if part.operation in OPAQUE]
        count = len(vectors) * (len(vectors) + 1) // 2 + len(opaque)
        self.field, *variables = field([f"v{number}" for number in range(count + 1)], QQ)
        unused = iter(variables)
        self.coordinates = {v: [next(unused) for _ in range(i + 1)] for i, v in enumerate(vectors)}
        self.variables = {part.text: next(unused) for part in opaque}
        self.reals: dict[Symbol, Any] = {
            part.operands[0]: self.variables[part.text] for part in opaque if part.operation == "real"
        }
        roots = [self.variables[part.text] for part in opaque if part.operation == "sqrt"]
        self._non_negative = [coordinates[-1] for coordinates in self.coordinates.values()] + roots
        self._signed = [variable not in self._non_negative for variable in variables]
        self.context = z3.Context()  # its own, or Z3's answers would depend on what other statements asked
        self._known: dict[str, Any] = {}
        self._definitions: dict[str, str] = {}

    def script(self, formulas: Sequence[Formula], dimension: int | None = None) -> str:
        """Assert the formulas, for vectors of any dimension or of at most the one given."""
        assertions = [self._of(condition) for condition in formulas]
        parts = nodes(formulas, into_sums=False)
        assertions += [self._definitions[part.text] for part in parts if part.text in self._definitions]
        assertions += [f"(>= {variable} 0)" for variable in self._non_negative]
        if dimension is not None:
            assertions += [f"(= {x} 0)" for xs in self.coordinates.values() for x in xs[dimension:]]
        declarations = [f"(declare-const {variable} Real)" for variable in self.field.gens]
        return "\n".join(declarations + [f"(assert {assertion})" for assertion in assertions])

    def _of(self, node: Node) -> Any:
        if node.text not in self._known:
            self._known[node.text] = self._formula(node) if isinstance(node, Formula) else self._term(node)
        return self._known[node.text]

    def _formula(self, node: Node) -> str:
        operands = [self._of(operand) for operand in node.operands]
        if node.operation in ("=", "<=", "<"):
            return self._compared(node.operation, operands[0] - operands[1])
        return f"({node.operation.replace('iff', '=')} {' '.join(operands)})" if operands else "true"

    def _term(self, node: Node) -> Any:
        match node.operation:
            case "number":
                return self.field(QQ(node.operands[0].numerator, node.operands[0].denominator))
            case "real" | "sum":
                return self.variables[node.text]
            case "dot":
                u, v = (self.coordinates[vector] for vector in node.operands)
                return sum(a * b for a, b in zip(u, v, strict=False))  # the shorter goes on with zeros
        operands = [self._of(operand) for operand in node.operands]
        match node.operation:
            case "+":
                return sum(operands)
            case "*":
                return math.prod(operands)
            case "/":
                return operands[0] / operands[1] if operands[1] else self.field.zero  # it is never defined
            case "sqrt":
                return self._root(node, *operands)
        return self._choice(node, *operands)

    def _root(self, node: Node, radicand: Any) -> Any:
        for variable in self._non_negative:
            if radicand == variable**2:
                return variable
        root = self.variables[node.text]
        exists = f"(and (not (= {_smt(radicand.denom)} 0)) {self._compared('<=', -radicand)})"
        self._definitions[node.text] = f"(=> {exists} {self._compared('=', root**2 - radicand)})"
        return root

    def _choice(self, node: Node, condition: str, then: Any, otherwise: Any) -> Any:
        chosen = self.variables[node.text]
        branches = [f"(or {self._undefined(x)} {self._compared('=', chosen - x)})" for x in (then, otherwise)]
        self._definitions[node.text] = f"(ite {condition} {' '.join(branches)})"
        return chosen

    def _undefined(self, quotient: Any) -> str:
        return f"(= {_smt(quotient.denom)} 0)"

    def _compared(self, relation: str, quotient: Any) -> str:
        """`quotient relation 0`, without the division."""
        if relation == "=" or self._never_negative(quotient.denom):
            return f"({relation} {_smt(quotient.numer)} 0)"
        above, below = (f"({relation} {_smt(sign * quotient.numer)} 0)" for sign in (1, -1))
        return f"(ite (> {_smt(quotient.denom)} 0) {above} {below})"

    def _never_negative(self, polynomial: Any) -> bool:
        return all(
            coefficient > 0
            and not any(power % 2 and signed for power, signed in zip(powers, self._signed, strict=True))
            for powers, coefficient in polynomial.terms()
        )


def _smt(polynomial: Any) -> str:
    products = []
    for powers, coefficient in polynomial.terms():
        size = f"(/ {abs(coefficient.numerator)} {coefficient.denominator})"
        factors = "".join(f" v{number}" * power for number, power in enumerate(powers))
        products.append(f"(* {size if coefficient > 0 else f'(- {size})'} 1{factors})")
    return f"(+ 0 {' '.join(products)})" if products else "0"
