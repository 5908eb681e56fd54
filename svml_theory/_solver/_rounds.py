"""The outer loop: measure every row against the kernel, and re-solve on a working set (Joachims, 1999)."""

import itertools
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .._problem import Instance, Solution, unmet_hard_margin
from .._support import Array, Indices, Mask
from ._dual import Dual, count
from ._origin import alpha_and_b, origin
from ._precision import Precision
from ._progress import Progress
from ._subproblem import Subproblems
from ._warm_start import warm_round
from ._working_set import WorkingSet

AIM = 1e-4  # of `tol`: the last digits cost one Newton step, and users read α as well as the objective
REDUCTION = 0.1  # of the worst violation in a round whose working set is yet to change: more would be wasted
FEW = 0.25  # a working set is solved in full once it holds every violator, and they are under this share
ROUGH_ROUNDS = 20  # most problems are done by then; after that each round must end inside the box
COSTLY = 50  # with this many rows to each working row, a small support is worth a full solve
PATIENCE = 8  # rounds that held every violator and left some, which only rounding can cause


def maximise_dual(
    instance: Instance,
    tol: float,
    reserve: Callable[[int], None],
    start: Solution | None = None,
    progress: Progress | None = None,
) -> tuple[Array, float]:
    """α and b with a relative gap well below `tol`, or as near as float64 allows.

    `reserve` is told the size of each dense working set before its matrix is formed.
    """
    zero, gram, precision = origin(instance, tol)
    working_set, subproblems = WorkingSet(gram, reserve), Subproblems(precision)
    if start is not None and start.certificate.feasible and start.certificate.gap < 1:
        dual = _merged(zero, zero, *warm_round(instance, start, zero, working_set, subproblems))
    else:
        dual = zero.with_best_s()
        dual = replace(dual, b=-float(np.median(dual.f)))

    best, highest, stalls, final = None, -np.inf, 0, False
    for number in itertools.count():
        dual = precision.aimed(dual)
        answer, noise, improved = dual.with_best_s(), precision.noise(dual), False
        if progress:
            progress(number, len(working_set.rows), answer)
        if answer.feasible:
            if instance.hard_margin and _unbounded(answer, precision):
                raise unmet_hard_margin()
            if answer.violations.max() <= noise or (
                answer.gap < AIM * tol and answer.margin <= 1 + 2 * noise
            ):
                return alpha_and_b(instance, answer)
            improved, highest = answer.value > highest + noise * answer.s, max(highest, answer.value)
            best = replace(answer, gram=gram) if best is None or answer.gap < best.gap else best

        worst, late = dual.violations.max(), number >= ROUGH_ROUNDS
        if final and _all_within(dual.violations > noise, working_set.rows):
            if (stalls := stalls + 1) > PATIENCE:
                break
            if worst < tol:
                precision.attained = max(precision.attained, 2 * worst)
                dual = precision.aimed(dual)

        # Rows that leave can come back for ever, so none leaves after a round that gained nothing.
        working_set.renew(dual, dual.violations - noise, keep=not improved and (final or late))
        rows = working_set.rows
        entering = (dual.violations > noise) & ~dual.free
        few = late or count(entering) < FEW * len(rows)
        final = len(rows) == len(entering) or (few and _all_within(entering, rows))
        part = dual.restricted(rows, working_set.gram)
        exact = final or len(entering) > COSTLY * len(rows) or working_set.low_rank
        part = subproblems.solve(part, 0 if exact else REDUCTION * worst, rough=not (exact or late))
        dual = _merged(zero, dual, rows, part)
        del part  # with its matrix, before the next is formed
    return alpha_and_b(instance, best or answer)


def _all_within(mask: Mask, rows: Indices) -> bool:
    return count(mask[rows]) == count(mask)


def _unbounded(dual: Dual, precision: Precision) -> bool:
    """Whether w, or even the margin of 1, is lost in the rounding of the multipliers."""
    error = precision.typical_error(dual)
    return dual.w_squared <= error * dual.s or error > 1


def _merged(zero: Dual, dual: Dual, rows: Indices, part: Dual) -> Dual:
    """The working set's answer, with f brought up to date on every row."""
    beta = dual.beta.copy()
    beta[rows] = part.beta
    if len(rows) == len(beta):
        dual = replace(zero, gram=part.gram)
    elif 2 * count(beta != dual.beta) >= count(beta):
        dual = zero  # as cheap afresh, and more accurate
    return dual.moved(beta, part.epsilon, part.b)
