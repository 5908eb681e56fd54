"""Cases for a conjecture about a user's own `Program`."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from hypothesis import reject
from hypothesis import strategies as st

from svml_theory import Instance, NotCertifiedWarning, Shift
from svml_theory.symbolic import Program, UnfitData

from .generated import instances

USUAL_ROWS = range(1, 61)  # a Program takes a tenth of a second to solve and certify, and more with more rows


@dataclass(frozen=True, repr=False)
class Case:
    """A program with its data, which the harness solves as it would an `Instance`."""

    posed: Any
    arguments: dict[str, Any]
    n: int

    def solve(self) -> Any:
        """The answer, whose certificate the caller reads; None if the solver found none."""
        from cvxpy import SolverError  # it is slow to import

        with warnings.catch_warnings(action="ignore", category=NotCertifiedWarning):
            try:
                return self.posed.solve()
            except SolverError:
                return None

    def __repr__(self) -> str:
        return f"program.solve({', '.join(f'{name}={_code(v)}' for name, v in self.arguments.items())})"


def _code(value: Any) -> str:
    if isinstance(value, Shift):
        return f"Shift({value.points.tolist()}, {value.weights.tolist()})"
    return repr(value.tolist() if isinstance(value, np.ndarray | np.generic) else value)


def posed(program: Program, on: st.SearchStrategy[Instance] | None = None, /, **data: Any) -> Any:
    """Cases for `for_all_solved`, whose function then gets the program's certified answers.

    Parameters
    ----------
    program : Program
    on : strategy, optional
        By default ``instances(n=range(1, 61))``. An instance gives the kernel, and the data that are named
        ``x`` (its rows), ``t``, ``C``, ``c`` (its shift) and ``u`` (t times the shift).
    **data
        The other data. Each is a value, a ``range``, a strategy, or a function of the instance that gives
        one. Cases that do not meet what the program is given are left out.
    """
    if not isinstance(program, Program):
        raise TypeError(f"posed takes a Program first, not a {type(program).__name__}")
    if missing := [name for name in program.data if name not in {*data, "x", "t", "C", "c", "u"}]:
        raise ValueError(f"give posed a value or a strategy for {', '.join(missing)}")

    @st.composite
    def generate(draw: st.DrawFn) -> Case:
        instance = draw(instances(n=USUAL_ROWS) if on is None else on)
        shift = instance.shift
        own = {"x": instance.X, "t": instance.t, "C": instance.C, "c": shift}
        own["u"] = Shift(shift.points, instance.t * shift.weights)
        arguments = {"kernel": instance.kernel} | {name: own[name] for name in program.data if name in own}
        for name, value in data.items():
            value = value(instance) if callable(value) and name != "kernel" else value
            value = st.sampled_from(value) if isinstance(value, range) else value
            arguments[name] = draw(value) if isinstance(value, st.SearchStrategy) else value
        try:
            return Case(program.pose(**arguments), arguments, instance.n)
        except UnfitData:
            reject()

    return generate()
