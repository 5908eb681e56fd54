"""A statement, the steps that lead to it, and the controls that show that its proof could have failed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

from ._domain import defined
from ._encoding import Encoding
from ._evaluation import ROWS, Values, exactly
from ._solving import IMPOSSIBLE, Model, solve
from ._sums import added_up, for_rows, total
from ._terms import Formula, Symbol, all_of, formula, implies, nodes

MOST_ROWS = 3  # of an example or a counterexample that Z3 is asked for
MOVES = (Fraction(1, 1000), Fraction(1000))  # the second is for a comparison with room to spare


@dataclass(frozen=True)
class Decision:
    """What became of a statement: "proved", "refuted" or "undecided", and why."""

    basis: str
    reason: str = ""
    values: str = ""  # that meet the assumptions; if it is refuted, they break the conclusion
    weaknesses: list[str] = field(default_factory=list)  # the controls that did not break the proof


class Proof:
    """A statement as it is written down: for all values that meet the assumptions, the conclusions hold.

    An assumption with a free index holds in every row.
    """

    def __init__(self) -> None:
        self.setting: list[Formula] = []
        self.assumptions: list[Formula] = []
        self.conclusions: list[Formula] = []
        self.lemmas: list[Formula] = []
        self.steps: list[tuple[Formula, list[Formula]]] = []  # what to show, and what may then be used
        self.example: Values | None = None

    def let(self, *conditions: Formula) -> None:
        """Say what the variables stand for. Unlike `assume`, this does not claim that each part is needed."""
        self.setting += map(formula, conditions)

    def assume(self, *conditions: Formula) -> None:
        """Add assumptions. The proof is tried again without each, and should then fail."""
        self.assumptions += map(formula, conditions)

    def for_example(self, **values: Any) -> None:
        """Give exact values that meet the assumptions, if Z3 is slow to find some."""
        self.example = values

    def recall(self, *conditions: Formula) -> None:
        """Add general facts, such as Cauchy–Schwarz. Each is proved from nothing, wherever it is defined."""
        self.lemmas += [implies(defined(formula(condition)), condition) for condition in conditions]

    def note(self, *conditions: Formula) -> None:
        """Add steps on the way. Each is proved before it is used."""
        self.steps += [(formula(condition), [condition]) for condition in conditions]

    def add_up(self, comparison: Formula, index: str = "i") -> None:
        """A step that is proved for any one row, and then used for the sums over the rows."""
        self.steps.append((formula(comparison), [added_up(comparison, index)]))

    def conclude(self, *conditions: Formula) -> None:
        """Add what the statement asserts."""
        self.conclusions += map(formula, conditions)

    def decide(self) -> Decision:
        """Prove the statement and run the controls, or refute it."""
        if not self.conclusions:
            raise ValueError("the statement concludes nothing: call proof.conclude(...)")
        self._check_names()
        if stuck := self._first_gap():
            found = self._search(~_sound(all_of(self.conclusions)))
            return self.replay(found) if found else Decision("undecided", f"Z3 could not show {stuck}")
        example = self.example or self._search()
        if example is None or not self._meets_assumptions(example):
            return Decision("undecided", "no values were found that meet the assumptions; they may conflict")
        if not self._holds(all_of(self.conclusions), example):
            raise RuntimeError(f"the prover is at fault: what it proved is false at {_as_text(example)}")
        return Decision("proved", values=_as_text(example), weaknesses=list(self._weaknesses(example)))

    def replay(self, values: Values) -> Decision:
        """Judge a counterexample in exact arithmetic, without Z3."""
        if not self._meets_assumptions(values):
            return Decision("undecided", "the counterexample does not meet the assumptions", _as_text(values))
        try:
            if self._holds(all_of(self.conclusions), values):
                return Decision("undecided", "the counterexample meets the conclusion", _as_text(values))
        except ArithmeticError as error:
            return Decision("undecided", f"an assumption is missing, for {error} at", _as_text(values))
        return Decision("refuted", values=_as_text(values))

    def _first_gap(self) -> str | None:
        for number, lemma in enumerate(self.lemmas, 1):
            if solve(Encoding([lemma]), [~lemma], likely=False) != IMPOSSIBLE:
                return f"recalled fact {number}"
        return next(
            (name for name, query in self._queries(self.assumptions) if self._ask(query) != IMPOSSIBLE), None
        )

    def _queries(self, assumptions: Sequence[Formula]) -> Iterator[tuple[str, list[Formula]]]:
        """What must each be impossible: a step or a conclusion false, and all before it true."""
        facts = self._facts(assumptions)
        for number, (step, gained) in enumerate(self.steps, 1):
            yield f"step {number}", [*facts, ~_sound(step)]
            facts += gained
        for number, conclusion in enumerate(self.conclusions, 1):
            yield f"conclusion {number}", [*facts, ~_sound(conclusion)]

    def _facts(self, assumptions: Sequence[Formula]) -> list[Formula]:
        return [
            *map(_sound, [*self.setting, *assumptions]),
            *self.lemmas,
            *(total(1, i) >= 1 for i in self._indices),
        ]

    def _weaknesses(self, example: Values) -> Iterator[str]:
        for dropped in range(len(self.assumptions)):
            rest = self.assumptions[:dropped] + self.assumptions[dropped + 1 :]
            if not any(isinstance(self._ask(query, likely=True), Model) for _, query in self._queries(rest)):
                yield f"assumption {dropped + 1} was not shown to be needed"
        for number, conclusion in enumerate(self.conclusions, 1):
            if not any(self._breaks(_moved(conclusion, move), example) for move in MOVES):
                yield f"conclusion {number} was not shown to fail when it is changed"

    def _breaks(self, changed: Formula, example: Values) -> bool:
        if not self._holds(_sound(changed), example):
            return True
        facts = self._facts(self.assumptions) + [fact for _, gained in self.steps for fact in gained]
        return isinstance(self._ask([*facts, ~_sound(changed)], likely=True), Model)

    def _ask(self, query: list[Formula], *, likely: bool = False) -> Model | str:
        return solve(self._encoding, query, likely=likely)

    def _search(self, *broken: Formula) -> Values | None:
        """Values with few rows that meet the assumptions, and in some row each of `broken`."""
        for n in range(1, MOST_ROWS + 1) if self._indices else [0]:
            query = [for_rows(_sound(condition), n) for condition in self.setting + self.assumptions]
            query += [~for_rows(~condition, n) for condition in broken]
            encoding = Encoding(query + [for_rows(conclusion, n) for conclusion in self.conclusions])
            if isinstance(model := solve(encoding, query, likely=True), Model):
                return model.values(n) | ({ROWS: n} if n else {})
        return None

    def _meets_assumptions(self, values: Values) -> bool:
        return all(self._holds(_sound(condition), values) for condition in self.setting + self.assumptions)

    def _holds(self, condition: Formula, values: Values) -> bool:
        return exactly(for_rows(condition, values[ROWS]) if condition.indices else condition, values)

    @cached_property
    def _written(self) -> list[Formula]:
        steps = [condition for step, gained in self.steps for condition in (step, *gained)]
        return [*self.setting, *self.assumptions, *self.lemmas, *steps, *self.conclusions]

    @cached_property
    def _indices(self) -> list[str]:
        parts = list(nodes(self._written))
        return sorted(
            {p.operands[0] for p in parts if p.operation == "sum"}.union(*(p.indices for p in parts))
        )

    @cached_property
    def _encoding(self) -> Encoding:
        return Encoding([*map(_sound, self._written), *self._facts([])])

    def _check_names(self) -> None:
        kinds: dict[str, tuple[str, bool]] = {}
        for node in nodes(self._written):
            for symbol in (operand for operand in node.operands if isinstance(operand, Symbol)):
                kind = node.operation, symbol.index is None
                if kinds.setdefault(symbol.name, kind) != kind or symbol.name == ROWS:
                    raise ValueError(f"the name {symbol.name} stands for two things")


def _sound(condition: Formula) -> Formula:
    return defined(condition) & condition


def _moved(condition: Formula, by: Fraction) -> Formula:
    """The condition with the comparisons that it asserts moved, so that it asks for more."""
    operation, operands = condition.operation, condition.operands
    if operation in ("=", "<=", "<"):
        return Formula(operation, operands[0] + by, operands[1])
    if operation == "not":
        return ~_moved(operands[0], -by)
    kept = operands[:1] if operation in ("=>", "iff") else ()
    return Formula(operation, *kept, *(_moved(operand, by) for operand in operands[len(kept) :]))


def _as_text(values: Values) -> str:
    def text(entry: Any) -> str:
        if not isinstance(entry, list | tuple):
            return str(entry)
        return ("[{}]" if isinstance(entry, list) else "({})").format(", ".join(map(text, entry)))

    return ", ".join(f"{name} = {text(entry)}" for name, entry in values.items())
