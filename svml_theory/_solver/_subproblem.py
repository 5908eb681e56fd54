"""Solve the dual on a working set of rows, the other multipliers being held fixed.

A proximal step maximises dual(α + step) − ‖step‖²/2τ. Its answer satisfies

    α + step = clip(α + τ · shortfall, 0, C),    shortfall = 1 − margin = −ε ∓ f(x),

so once it is known which multipliers the clip leaves free, one linear system gives it exactly,
with exact zeros. Newton's method finds that set, many rows at a time. The term 1/τ keeps the
system regular however singular the Gram matrix is, and as τ grows the system becomes the KKT
system of the dual itself.

Multipliers are held as arrays of shape (2, rows). The two copies of a row share one row of the
Gram matrix and one unknown β, so no matrix is ever duplicated.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy.linalg.lapack import dgesv

from .._support import Array, Mask
from ._gram import EPS, DenseGram, ThinGram
from ._line_search import step_length

Y = np.array([[1.0], [-1.0]])

# These set the speed only; the answer does not depend on them.
TAU_START = 50.0  # in units of (a typical multiplier) / (the worst violation)
COLD_TAU_START = 200.0  # the same from α = 0, where there is no earlier answer to stay near
TAU_GROWTH = 8.0
LAXITY = 0.25  # the share of a large free set that may still be wrong when τ moves on
LARGE = 100  # rows; below this a factorisation costs less than the Python around it
SHRINK = 3  # rows with this many times the worst violation to spare are set aside
CRAWL = 1e-9  # a violation this small is not worth slow progress
MAX_PROXIMAL_STEPS = 30
MAX_NEWTON_STEPS = 60


def violations(alpha: Array, shortfall: Array, C: Array) -> Array:
    """By how much each row breaks its KKT conditions; negative if it has room to spare."""
    worst = np.maximum(np.where(alpha != C, shortfall, -np.inf), np.where(alpha != 0, -shortfall, -np.inf))
    return np.maximum(worst[0], worst[1])


@dataclass
class Subproblem:
    gram: DenseGram | ThinGram
    shift_dots: Array  # t K(x, c)
    shift_squared: float  # t² K(c, c)
    C: Array
    alpha: Array
    shortfall: Array
    b: float
    imbalance: float  # Σβ over all rows, working or not
    noise: float  # the rounding in a margin
    crawled_to: float = 0.0  # the violation at which progress ceased, if it did
    _pattern: Array = field(init=False)  # clipping this to [0, C] tells which multipliers look free

    def solve(self, target: float, typical: float, kernel_size: float, rough: bool) -> Array:
        """Take proximal steps until no violation exceeds `target`, and return the multipliers.

        A `rough` answer may lie outside [0, C]: it is only the next round's starting point.
        """
        alpha, C, active = self.alpha.copy(), self.C, np.arange(len(self.shift_dots))
        # τ multiplies the rounding in a margin, which must stay well below a multiplier.
        tau_max = 1e-2 / (max(len(active), 16) * EPS * kernel_size)
        worst = max(violations(self.alpha, self.shortfall, self.C).max(), target)
        cold = not self.alpha.any()
        tau = min((COLD_TAU_START if cold else TAU_START) * typical / worst, tau_max)
        # A cold step frees nearly every multiplier, and Newton's method is slow to find that out.
        self._pattern = np.full_like(alpha, typical / 2) if cold else self.alpha + tau * self.shortfall
        for _ in range(MAX_PROXIMAL_STEPS):
            try:
                settled = self._proximal_step(tau, worst)
            except np.linalg.LinAlgError:  # nothing has moved, and a shorter step is better conditioned
                tau, tau_max = tau / TAU_GROWTH, tau / 2
                continue
            alpha[:, active] = self.alpha
            excess = violations(self.alpha, self.shortfall, self.C)
            crawling = tau == tau_max and worst / 2 < excess.max() < CRAWL
            worst = excess.max()
            if (worst <= target or crawling) and (
                rough or (self.alpha.min() >= 0 and (self.alpha <= self.C).all())
            ):
                break
            # Set aside the rows that are far from changing sides. The outer loop checks them again.
            near = np.flatnonzero(excess >= -SHRINK * abs(worst))
            if len(active) > LARGE and len(near) < 0.7 * len(active):
                active = active[near]
                self.gram, self.shift_dots = self.gram.restricted(near), self.shift_dots[near]
                self.alpha, self.shortfall = self.alpha[:, near], self.shortfall[:, near]
                self._pattern, self.C = self._pattern[:, near], self.C[near]
            if worst > target:
                tau = min(tau * TAU_GROWTH ** (3 if settled else 1), tau_max)
        self.crawled_to = worst if target < worst < CRAWL else 0.0
        return alpha if rough else np.clip(alpha, 0, C)

    def _proximal_step(self, tau: float, worst: float) -> bool:
        """Move α and b by one proximal step. True if the free set was right from the start."""
        low, high = -self.alpha, self.C - self.alpha
        step, b_step, wish = np.zeros_like(low), 0.0, tau * self.shortfall
        guess, blur = self._pattern - self.alpha, tau * self.noise / 4
        for attempt in range(MAX_NEWTON_STEPS):
            free = (low < guess) & (guess < high)
            clipped = np.where(free, 0.0, np.minimum(np.maximum(guess, low), high))
            new_step, new_b_step = self._newton_point(free, clipped, b_step, tau)
            new_wish = tau * (self.shortfall - self._margin_change(new_step) - Y * new_b_step)

            # A multiplier is misplaced if it is free but out of its box, or clipped but pulled inwards.
            pull = np.minimum(np.maximum(new_wish, low), high) - new_step
            pull[free | (np.abs(pull) <= np.minimum(blur, self.C / 2))] = 0
            misplaced = np.count_nonzero((new_step < low) | (new_step > high)) + np.count_nonzero(pull)
            count = np.count_nonzero(free)
            exact = misplaced == 0 and (count > 0 or new_b_step == b_step)
            good_enough = (
                misplaced < LAXITY * (count - LARGE)
                and worst > self.noise
                and violations(self.alpha + new_step, new_wish / tau, self.C).max() < worst / 2
            )
            if exact or good_enough:
                self._pattern = np.where(new_step + pull >= high, self.C, self.alpha + new_step + pull)
                self.alpha = np.where(new_step == high, self.C, self.alpha + new_step)
                self.shortfall, self.b = new_wish / tau, self.b + new_b_step
                self.imbalance += (Y * new_step).sum()
                return exact and attempt == 0

            # Descend on the smoothed primal, whose slope (times τ) is this plus a clipped term.
            d_step, d_b, d_wish = new_step - step, new_b_step - b_step, new_wish - wish
            slope = -np.vdot(step, d_wish) - tau * d_b * (self.imbalance + (Y * step).sum())
            curvature = -np.vdot(d_step, d_wish) - tau * d_b * (Y * d_step).sum()
            length = step_length(slope, curvature, wish, d_wish, low, high)
            if length <= 0 and attempt > 0:  # only the inherited pattern can point uphill; this is rounding
                break
            step, b_step, wish = step + length * d_step, b_step + length * d_b, wish + length * d_wish
            guess = wish
        raise np.linalg.LinAlgError("Newton's method did not find the free set")

    def _margin_change(self, step: Array) -> Array:
        beta, s = step[0] - step[1], step.sum()
        return (
            self.shift_dots @ beta + s * self.shift_squared + Y * (self.gram.dot(beta) + s * self.shift_dots)
        )

    def _newton_point(self, free: Mask, step: Array, b_step: float, tau: float) -> tuple[Array, float]:
        """Complete `step`, given for the clipped multipliers, so that the free ones move by τ · shortfall."""
        beta, s = step[0] - step[1], step.sum()
        imbalance = self.imbalance + beta.sum()
        rows = (free[0] | free[1]).nonzero()[0]
        if not len(rows):
            size = np.abs(self.alpha + step).max()
            if abs(imbalance) <= 1e-10 * size:
                return step, b_step
            # Nothing pins b. Send it downhill, far enough to free a row.
            reach = np.abs(self.shortfall).max() + abs(b_step) + size / tau
            return step, b_step + 2 * np.sign(imbalance) * reach

        moves = free[:, rows].astype(float)
        copies, side = moves[0] + moves[1], moves[0] - moves[1]
        paired = copies - 1  # 1 where both copies are free, which pins ε to 0
        pairs = paired.sum()
        shortfall = self.shortfall[:, rows] * moves
        wanted = (shortfall[0] - shortfall[1]) / copies  # the change in f that meets the margin
        if beta.any():
            wanted -= self.gram.dot(beta)[rows]

        # The unknowns are the change in β on these rows and, as a border, the whole changes in
        # b, s and ε. Being whole, they shrink near the optimum, and their rounding with them.
        sides = np.array([np.ones(len(rows)), self.shift_dots[rows], side, wanted])
        solved = self.gram.solve(rows, 1 / (tau * copies), sides.T)
        products = sides[:3] @ solved
        corner = np.array([[0, 0, 0], [0, self.shift_squared, -1], [0, -1, -2 * pairs * tau]])
        right = -np.array([imbalance, self.shift_dots @ beta, s + tau * (shortfall @ paired).sum()])
        border = dgesv(corner - products[:, :3], right - products[:, 3])[2]
        free_beta = solved[:, 3] - solved[:, :3] @ border

        change = Y * (free_beta / copies)
        if pairs:  # they share what is left of the change in s
            change += paired * ((border[1] - s - side @ free_beta) / (2 * pairs))
        step[:, rows] += moves * change
        return step, border[0]
