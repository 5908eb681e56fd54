"""SVML and its optimum, defined once for the proofs. Each name is a term, for any kernel and any n.

Everything lies in feature space, so `x` is φ(x_i), and an inner product is a value of K_o. The shift `u`
is any vector, such as tφ(c), and each row has its own price, such as C times a weight.
"""

from typing import Any

import numpy as np

from svml_theory import Solution
from svml_theory.symbolic import Formula, Term, Vector, all_of, implies, maximum, reals, total, vectors

from .oracles import FeatureSpace

w, u, z = vectors("w u z")  # z is φ of any point
b = reals("b")
epsilon = w @ u - 1


class Row:
    """Any one row, with the multipliers of its copies x + u and x − u."""

    def __init__(self, index: str) -> None:
        self.x = vectors("x", index)
        self.up, self.down, self.price = reals("up down price", index)
        self.beta = self.up - self.down
        self.f = w @ self.x + b

    def margins(self, w: Vector = w, b: Any = b, u: Vector = u) -> tuple[Term, Term]:
        """y(w·copy + b) for each copy."""
        return w @ (self.x + u) + b, -(w @ (self.x - u) + b)

    def slack(self, w: Vector = w, b: Any = b, u: Vector = u) -> Term:
        """The least ξ of both copies that the primal's constraints allow."""
        upper, lower = self.margins(w, b, u)
        return maximum(0, 1 - upper) + maximum(0, 1 - lower)

    def in_the_box(self) -> Formula:
        return all_of((0 <= alpha) & (alpha <= self.price) for alpha in (self.up, self.down))

    def complementary(self) -> Formula:
        """A copy beyond the margin has α = 0, and one within it has its full price."""
        return all_of(
            implies(margin > 1, alpha == 0) & implies(margin < 1, alpha == self.price)
            for alpha, margin in zip((self.up, self.down), self.margins(), strict=True)
        )


row = Row("i")
x, up, down, price, beta, f = row.x, row.up, row.down, row.price, row.beta, row.f
s = total(up + down)
all_prices = total(price)  # nC, if no row has a weight


def primal(w: Vector = w, b: Any = b, u: Vector = u) -> Term:
    return w @ w / 2 + total(price * row.slack(w, b, u))


def stationary(*seen_by: Vector) -> Formula:
    """w = Σ α y·copy over all 2n copies, in its inner products with w, u, each row and the vectors given.

    The first three make the difference of the sides zero; the others follow from that.
    """
    share = up * (x + u) - down * (x - u)
    return w == total(share)


BALANCED = total(up) == total(down)


def kkt(*seen_by: Vector) -> list[Formula]:
    """The conditions that hold at the optimum of a soft margin, and only there."""
    return [price > 0, stationary(*seen_by), BALANCED, row.in_the_box(), row.complementary()]


def hard_kkt(*seen_by: Vector) -> list[Formula]:
    """The same for a hard margin."""
    copies = zip((up, down), row.margins(), strict=True)
    each = [(alpha >= 0) & (margin >= 1) & implies(margin > 1, alpha == 0) for alpha, margin in copies]
    return [stationary(*seen_by), BALANCED, *each]


# The optimum for the linear kernel, X = {0, 1} and u = 1, with C = 10 or a hard margin; and with C = 1/8
TWO_POINTS: dict[str, Any] = {"rows": 2, "x": [(0,), (1,)], "u": (1,), "z": (3,)}
WITH_A_TUBE = TWO_POINTS | {"price": [10, 10], "up": [2, 0], "down": [0, 2], "w": (2,), "b": -1}
COLLAPSED = (
    TWO_POINTS | {name: [1 / 8, 1 / 8] for name in ("price", "up", "down")} | {"w": (1 / 2,), "b": -1 / 4}
)


def values_of(solution: Solution) -> dict[str, Any]:
    """A solution in coordinates, as values for these terms. z is the first of the unseen points."""
    space, (upper, lower) = FeatureSpace(solution.instance), np.split(solution.alpha, 2)
    values = {"rows": len(upper), "x": space.x, "u": space.shift, "z": space.z[0], "up": upper, "down": lower}
    prices = {} if solution.instance.hard_margin else {"price": space.prices}
    return values | prices | {"w": space.w(solution.alpha), "b": solution.b}
