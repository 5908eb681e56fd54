"""Proofs about a dual: that it bounds its primal, and that a user's own is the same program."""

from collections.abc import Iterator, Sequence
from itertools import islice, permutations
from itertools import product as every_choice
from typing import TYPE_CHECKING, Any

from .._nodes import Node, nodes, symbols_in
from .._proof import Decision, Proof
from .._terms import Formula, Term, all_of, term, together
from .._vectors import Vector
from ._duality import Derivation
from ._instances import differing_instance
from ._products import constant, gradient, in_row, put, zero_like
from ._scope import Scope, name_of, relettered
from ._tidy import tidy, vanishes, vanishing

if TYPE_CHECKING:
    from ._program import Program

MOST_MATCHES, MOST_PROOFS = 500, 4  # of the ways to match the user's variables with ours


def weak_duality(primal: "Program", dual: "Program") -> Proof:
    """primal − dual is a sum of squares, and of multipliers times what their constraints leave."""
    derivation, proof = primal._derivation, Proof()
    feasible = [*primal.constraints.values(), *dual.constraints.values(), *derivation.scope.given]
    proof.assume(*together("that both points are feasible", feasible))
    for node in nodes([primal.objective, dual.objective]):
        if node.operation == "sum" and node.operands[1].indices and not derivation.scope.unknowns(node):
            for sign in derivation.scope.sign_of_summand(node):
                proof.add_up(sign, node.operands[0])
    for part, is_zero in derivation.parts_of_the_gap():
        _step(proof, part == 0 if is_zero else part >= 0)
    _cancel(proof, derivation.leftover(primal._sign * (primal.objective - dual.objective)), derivation.scope)
    proof.conclude(
        dual.objective <= primal.objective if primal._sign > 0 else dual.objective >= primal.objective
    )
    return proof


def _step(proof: Proof, comparison: Formula) -> None:
    (proof.add_up if comparison.indices else proof.note)(comparison)


def _cancel(proof: Proof, zero: Term, scope: Scope) -> None:
    """Steps for the parts of a term that vanish, though not by multiplying out."""
    for summand, bound in vanishing(zero, scope):
        proof.add_up(summand == 0, " ".join(bound))


def check_dual(primal: "Program", mine: "Program") -> Decision:
    scope = primal._form.scope
    if strange := sorted(mine._form.scope.data - scope.data):
        raise ValueError(
            f"your dual has {strange[0]}, which is neither one of its variables nor among the primal's data"
        )
    letters = _letters(mine, primal)
    if refutation := differing_instance(primal, mine, letters):
        return Decision("refuted", reason=refutation[0], witness=refutation[1])

    derivation = Derivation(primal._form, keep=mine.variables)
    given = [*scope.given, *(relettered(fact, letters) for fact in mine._form.scope.given)]
    scope = Scope(scope.data, given, scope.sets, scope.order)
    # Its variables may have the names of ours, for other things.
    own = [relettered(v, letters) for v in mine.variables.values()]
    objective = primal._sign * relettered(mine.objective, letters)
    conditions = [relettered(c, letters) for c in mine.constraints.values()]
    ours = [
        *(e == zero_like(e) for e in derivation.equations.values()),
        *(e >= 0 for e in derivation.inequalities.values()),
    ]
    matches = (
        list(islice(_matches(own, objective, derivation, scope), MOST_MATCHES))
        if mine.sense != primal.sense
        else []
    )
    same = [
        match for match in matches if vanishes(put(objective, match, scope) - derivation.objective, scope)
    ]
    for match in (same or matches)[:MOST_PROOFS]:
        theirs = [put(condition, match, scope) for condition in conditions]
        equal = put(objective, match, scope) == derivation.objective
        forth = _follow(ours, [*theirs, equal], scope)
        if forth and (back := _follow(theirs, ours, scope)):
            statement = f"{forth.statement}\nand conversely\n{back.statement}"
            return Decision("proved", certified=forth.certified and back.certified, statement=statement)
    return Decision(
        "undecided",
        "its optimum was the primal's on every instance tried, but it was not shown to be the derived dual. "
        "Give it one variable for each of that dual's, under the same name",
    )


def _letters(mine: "Program", primal: "Program") -> dict[str, str]:
    """The primal's index for each of the user's."""
    ours = {s.name: s.index for s in symbols_in(*primal._parts, *primal.multipliers.values()) if s.index}
    scope, letters = primal._form.scope, dict[str, str]()
    for indices in mine._form.scope.sets:
        names = [s.name for s in symbols_in(*mine._parts) if s.index in indices and s.name in ours]
        letters |= dict(
            zip(indices, scope.rows_of(str(ours[names[0]])) if names else scope.sets[0], strict=False)
        )
    return letters


def _matches(
    own: list[Node], objective: Term, derivation: Derivation, scope: Scope
) -> Iterator[list[tuple[Node, Any]]]:
    """Ways to write each of the user's variables as a multiple of one of ours. Like names are tried first."""
    if len(own) != len(derivation.variables):
        return
    orders = [
        o
        for o in permutations(derivation.variables)
        if all(_is_like(a, b, scope) for a, b in zip(own, o, strict=True))
    ]
    for order in sorted(
        orders, key=lambda o: sum(name_of(a) != name_of(b) for a, b in zip(own, o, strict=True))
    ):
        choices = []
        for variable, other in zip(own, order, strict=True):
            scales = [term(1), *_scale(objective, variable, derivation.objective, other, scope), term(-1)]
            values = {scale.key: scale * other for scale in scales}.values()
            choices.append([(variable, in_row(value, other.indices, variable.indices)) for value in values])
        yield from map(list, every_choice(*choices))


def _is_like(one: Node, other: Node, scope: Scope) -> bool:
    rows = [[scope.rows_of(index) for index in node.indices] for node in (one, other)]
    return type(one) is type(other) and rows[0] == rows[1]


def _scale(objective: Term, variable: Node, ours: Term, other: Node, scope: Scope) -> list[Term]:
    """The factor between two variables that their linear terms suggest, if it is never zero."""
    if isinstance(variable, Vector):
        return []
    slopes = [constant(gradient(f, v, scope), scope) for f, v in ((ours, other), (objective, variable))]
    slopes[1] = in_row(slopes[1], variable.indices, other.indices)
    if any(vanishes(slope, scope) for slope in slopes):
        return []
    ratio = tidy(slopes[0] / slopes[1], scope)
    return [ratio] if scope.shows(ratio != 0) else []


def _follow(assumptions: Sequence[Formula], conclusions: Sequence[Formula], scope: Scope) -> Decision:
    proof = Proof()
    proof.assume(*map(scope.marked, [*scope.given, *assumptions]))
    for condition in [*assumptions, *conclusions]:
        if condition.operation != "same":
            difference = condition.operands[0] - condition.operands[1]
            _cancel(proof, difference - tidy(difference, scope), scope)
    proof.conclude(all_of(map(scope.marked, conclusions)))
    return proof.decide(controls=False)
