"""Ask Z3 whether formulas can all hold, within a limit on its work that is the same on every machine."""

from collections.abc import Iterator, Sequence
from typing import Any

import sympy as sp
import z3

from ._encoding import Encoding
from ._terms import Formula

# Each method is quick where the other is lost, and the order of the variables decides much. So there
# are many short tries before a long one. The unit is Z3's own count of its steps.
BUDGETS = (30_000, 300_000, 3_000_000)
SHUFFLES = 2
BACKSTOP_MS = 20_000  # Z3 does not count every step; a try that ends here is "unknown"
IMPOSSIBLE, UNKNOWN = "impossible", "unknown"


class Model:
    """Values that meet the formulas."""

    def __init__(self, encoding: Encoding, model: z3.ModelRef) -> None:
        self.encoding, self.model = encoding, model

    def values(self, rows: int) -> dict[str, Any]:
        """Exact numbers, in as few dimensions as they need, and in the form that `exactly` takes."""
        vectors = {v: list(map(self._number, xs)) for v, xs in self.encoding.coordinates.items()}
        axes = sorted({axis for xs in vectors.values() for axis, x in enumerate(xs) if x != 0}) or [0]
        found = {v: tuple(xs[axis] if axis < len(xs) else 0 for axis in axes) for v, xs in vectors.items()}
        values: dict[str, Any] = {}
        for symbol, entry in (found | {x: self._number(v) for x, v in self.encoding.reals.items()}).items():
            if symbol.index is None:
                values[symbol.name] = entry
            else:
                values.setdefault(symbol.name, [entry] * rows)[symbol.index] = entry
        return values

    def _number(self, variable: Any) -> Any:
        number = self.model.eval(z3.Real(str(variable), self.model.ctx), model_completion=True)
        if z3.is_rational_value(number):
            return number.as_fraction()
        coefficients = [sp.Rational(str(c)) for c in number.poly()]
        return sp.Poly(coefficients[::-1], sp.Dummy()).real_roots()[number.index() - 1]


def solve(encoding: Encoding, formulas: Sequence[Formula], *, likely: bool) -> Model | str:
    """A model, IMPOSSIBLE or UNKNOWN. If one is `likely`, it is looked for in few dimensions first."""
    fewer = [d for d in (1, 2) if likely and d < len(encoding.coordinates)]
    scripts = {dimension: encoding.script(formulas, dimension) for dimension in [*fewer, None]}
    for budget, method, seed in _tries():
        for dimension in list(scripts):
            solver = _solver(method, seed, encoding.context)
            solver.set(rlimit=budget, timeout=BACKSTOP_MS)
            solver.from_string(scripts[dimension])
            answer = solver.check()
            if answer == z3.sat:
                return Model(encoding, solver.model())
            if answer == z3.unsat:
                if dimension is None:
                    return IMPOSSIBLE
                del scripts[dimension]
    return UNKNOWN


def _tries() -> Iterator[tuple[int, str, int]]:
    for round_, budget in enumerate(BUDGETS):
        yield budget, "nlsat", 0
        yield budget, "smt", round_
        for shuffle in range(SHUFFLES):
            yield budget, "nlsat", 1 + round_ * SHUFFLES + shuffle


def _solver(method: str, seed: int, context: z3.Context) -> z3.Solver:
    if method == "smt":
        search = z3.With(z3.Tactic("smt", context), random_seed=seed)
        return z3.Then("simplify", "solve-eqs", search, ctx=context).solver()
    return z3.With(z3.Tactic("qfnra-nlsat", context), seed=seed, shuffle_vars=seed > 0).solver()
