"""A statement with the steps of its proof, and the obligations that they come to."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ._domain import as_assumed, distinct, needs
from ._goals import Obligation
from ._nodes import Node, nodes, variables
from ._printing import latex, text
from ._sums import in_every_row
from ._terms import Formula, all_of, conjuncts, implies


@dataclass(frozen=True, eq=False)
class Step:
    verb: str
    shown: Formula
    gained: Formula  # which follows from that


@dataclass(eq=False, repr=False)
class Statement:
    """For all values that meet the assumptions, the conclusions hold. A free index stands for every row."""

    assumptions: list[Formula] = field(default_factory=list)
    lemmas: list[Formula] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    conclusions: list[Formula] = field(default_factory=list)

    def goals(self) -> list[Obligation]:
        """All that the proof rests on. Each is a sequence of goals, of which one must be shown."""
        self.check_names()
        found, facts = [], self._facts()
        for number, lemma in enumerate(self.lemmas, 1):
            found.append(Obligation(f"recalled fact {number}", needs(lemma), lemma))
        for number, step in enumerate(self.steps, 1):
            found += _to_show(f"step {number}", facts, step.shown)
            facts = distinct([*facts, *needs(step.shown), step.gained])
        for number, conclusion in enumerate(self.conclusions, 1):
            found += _to_show(f"conclusion {number}", facts, conclusion)
        return found

    def _facts(self) -> list[Formula]:
        lemmas = [implies(all_of(needs(lemma)), lemma) for lemma in self.lemmas]
        return [
            part for assumption in self.assumptions for part in conjuncts(as_assumed(assumption))
        ] + lemmas

    @property
    def written(self) -> list[Formula]:
        """The statement itself, without its steps."""
        return [*self.assumptions, *self.conclusions]

    def check_names(self) -> None:
        kinds: dict[str, tuple[str, bool]] = {}
        for variable in variables(condition for _, condition in self._lines()):
            name, kind = variable.operands[0].name, (variable.operation, variable.operands[0].index is None)
            if kinds.setdefault(name, kind) != kind:
                raise ValueError(f"the name {name} stands for two things: give each its own")

    def _lines(self) -> list[tuple[str, Formula]]:
        return [
            *(("assume", assumption) for assumption in self.assumptions),
            *(("recall", lemma) for lemma in self.lemmas),
            *((step.verb, step.shown) for step in self.steps),
            *(("conclude", conclusion) for conclusion in self.conclusions),
        ]

    def _name_of_n(self, otherwise: str) -> str:
        taken = any(v.operands[0].name == "n" for v in variables(condition for _, condition in self._lines()))
        return otherwise if taken else "n"

    def __repr__(self) -> str:
        n = self._name_of_n("total(1)")
        return "\n".join(f"{verb:<9}{text(line, n=n)}{_for_every(line)}" for verb, line in self._lines())

    def _repr_latex_(self) -> str:
        n = self._name_of_n(r"\mathrm{total}(1)")
        rows = (rf"\mbox{{{verb}}} & {latex(in_every_row(line), n=n)}" for verb, line in self._lines())
        return r"$\begin{array}{ll}" + r"\\".join(rows) + r"\end{array}$"


def _for_every(condition: Node) -> str:
    return f", for every {', '.join(sorted(condition.indices))}" if condition.indices else ""


def _to_show(name: str, facts: list[Formula], claim: Formula) -> Iterator[Obligation]:
    """That the claim is defined, and then that it holds."""
    new = distinct(needs(claim), facts)
    if any(node.operation == "every" for node in nodes(new)):  # each needs a row of its own
        yield from (
            Obligation(f"{name} is defined ({k + 1})", facts + new[:k], new[k]) for k in range(len(new))
        )
    elif new:
        yield Obligation(f"{name} is defined", facts, all_of(new))
    yield Obligation(name, facts + new, claim)
