"""The slides' geometry, defined once for the proofs. Each name is a term, in any dimension.

A disc is the plane w·x + b = 0 cut by the ball of radius R about the origin. It is duplicated, and the
copies are shifted by ±c.
"""

from svml_theory.symbolic import Formula, Term, Vector, maximum, norm, reals, sqrt, vectors, where

w, c, x, e = vectors("w c x e")
h, R, D, side = reals("h R D side")
b = h * norm(w)  # any free term is of this form, and with h as the variable Z3 is spared a quotient


def projected(point: Vector) -> Vector:
    """(6): the point of the plane that is nearest to this one."""
    return point - (b + w @ point) / (w @ w) * w


def along_w(vector: Vector) -> Vector:
    return (w @ vector) / (w @ w) * w


def squared(vector: Vector) -> Term:
    return vector @ vector


def on_disc(point: Vector) -> Formula:
    return (w @ point + b == 0) & (point @ point <= R**2)


centre = -b / (w @ w) * w
normal = w / norm(w)
c_p, c_m = along_w(c), projected(c)
p, m = norm(c_p), norm(c - c_p)
r = sqrt(R**2 - centre @ centre)  # the disc's own radius, from dimension 2
k, gamma = R * D, 1 / D

PLANE = w @ w > 0
DISC = PLANE & (R > 0) & (centre @ centre <= R**2)
EITHER_SIDE = (side == 1) | (side == -1)
EITHER_COPY = DISC & EITHER_SIDE
# e is a unit vector of the plane, in the direction of the shift. There is one in every dimension but 1.
DIMENSION_2_OR_MORE = (e @ w == 0) & (e @ c == m) & (e @ e == 1)

# R_n² of Lemma 2, as (5) prints it
printed_radius_squared = where(squared(c_m) == 0, c @ c + R**2, squared(c + R * c_m / norm(c_m)))
left_of_8 = printed_radius_squared / (1 + D * p) ** 2
left_of_7 = D**2 * left_of_8
CONDITION_7, CONDITION_8 = left_of_7 <= R**2 * D**2, left_of_8 <= R**2


def radius_squared(shift: Vector) -> Term:
    """Of the smallest ball round both copies, as test_lemma_2.py proves."""
    return (norm(shift - along_w(shift)) + r) ** 2 + squared(along_w(shift))


def margin_squared(shift: Vector) -> Term:
    """Of the widest margin between the copies, as test_proposition_2.py proves."""
    return squared(along_w(shift)) + maximum(norm(shift - along_w(shift)) - r, 0) ** 2


def true_bound(shift: Vector) -> Term:
    """radius²/margin² for discs of radius R at ±γ, once they are shifted apart; from dimension 2."""
    return radius_squared(gamma * normal + shift) / margin_squared(gamma * normal + shift)
