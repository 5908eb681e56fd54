"""The outer loop: measure every row against the kernel, and re-solve on those that matter."""

from collections.abc import Callable

import numpy as np

from .._kernels import diagonal, kernel_sum
from .._problem import Instance, midpoint_intercept, unmet_hard_margin
from .._support import Array
from ._gram import EPS
from ._subproblem import Subproblem, Y, violations
from ._working_set import WorkingSet

REDUCTION = 0.1  # of the worst violation in a round, while violating rows remain outside the working set
ROUGH_ROUNDS = 20
PATIENCE = 8  # rounds without a better dual value


def maximise_dual(instance: Instance, goal: float, reserve: Callable[[int], None]) -> tuple[Array, float]:
    """α and b with a relative gap below `goal`, or as near as float64 allows.

    `reserve` is told the size of each dense working set before its matrix is formed.
    """
    X, t, C, n, kernel = instance.X, instance.t, instance.prices, instance.n, instance.kernel
    shift_dots, shift_squared = t * instance.shift_dots, t * t * instance.shift_squared
    norms = np.sqrt(np.abs(diagonal(kernel, X)))
    kernel_size = max(norms.max() ** 2, shift_squared)

    # With β = 0 the best Σα is 1/‖tφ(c)‖². Start from the nearer corner of the box.
    alpha = np.tile(C, (2, 1)) if C.sum() * shift_squared < 1 else np.zeros((2, n))
    beta_dots, b = np.zeros(n), -alpha.sum() * float(np.median(shift_dots))
    working_set = WorkingSet(instance, reserve, batch=10 / (C.max() * shift_squared))
    best, stalls, attainable = -np.inf, 0, 0.0
    for round_number in range(200 + n // 20):
        beta, s = alpha[0] - alpha[1], alpha.sum()
        w_dots, epsilon = beta_dots + s * shift_dots, shift_dots @ beta + s * shift_squared - 1
        w_squared = beta @ w_dots + s * (epsilon + 1)
        # The rounding in a margin. Aiming twice that far past 1 keeps C from multiplying it.
        noise = 2 * EPS * (1 + (np.abs(beta) @ norms + abs(s) * shift_squared**0.5) * kernel_size**0.5)
        noise = max(noise, attainable)
        shortfall = -epsilon - Y * (w_dots + b)
        excess = violations(alpha, shortfall + 2 * noise, C)

        if alpha.min() >= 0 and (alpha <= C).all():
            if instance.hard_margin and s > 0 and (w_squared <= noise * s or noise > 1):
                raise unmet_hard_margin()
            dual = s - w_squared / 2
            best, stalls = max(best, dual), 0 if dual > best + noise * s else stalls + 1
            finished = excess.max() <= noise or _gap(alpha, shortfall, C) < goal * dual
            if (finished and abs(beta.sum()) <= 1e-11 * s) or stalls > PATIENCE:
                break

        rows, gram = working_set.renew(alpha, excess - noise)
        complete = np.count_nonzero(excess[rows] > noise) == np.count_nonzero(excess > noise)
        aim = shortfall[:, rows] + 2 * noise
        subproblem = Subproblem(
            gram, shift_dots[rows], shift_squared, C[rows], alpha[:, rows], aim, b, beta.sum(), noise
        )
        alpha[:, rows] = subproblem.solve(
            target=noise / 2 if complete else max(REDUCTION * excess.max(), noise / 2),
            typical=min(C.max(), max(s, 1 / shift_squared) / len(rows)),
            kernel_size=kernel_size,
            rough=not complete and round_number < ROUGH_ROUNDS,
        )
        b, new_beta = subproblem.b, alpha[0] - alpha[1]
        attainable = max(attainable, 2 * subproblem.crawled_to)

        if len(rows) == n:
            beta_dots = gram.dot(new_beta)
        else:
            change = new_beta - beta
            if 2 * np.count_nonzero(change) >= np.count_nonzero(new_beta):
                beta_dots, change = np.zeros(n), new_beta  # as cheap afresh, and more accurate
            beta_dots += kernel_sum(kernel, X, X[change != 0], change[change != 0])
        del gram, subproblem  # before the next matrix is formed
    return np.clip(alpha, 0, C).ravel(), midpoint_intercept(w_dots, epsilon, instance.sample_weight)


def _gap(alpha: Array, shortfall: Array, C: Array) -> float:
    """primal − dual as a sum of complementary products (to first order, for a hard margin)."""
    slack = np.maximum(shortfall, 0)
    price = slack[:, C > 0].max() * alpha.sum() if np.isinf(C.max()) else np.vdot(C - alpha, slack)
    return float(price + np.vdot(alpha, slack - shortfall))
