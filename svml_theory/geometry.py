"""The slides' geometry of shifted hyperplanes and their generalisation bounds, in closed form.

A *disc* is the plane w·x + b = 0 cut by the ball of radius R about the origin. It is duplicated
and the copies are shifted by ±c. Throughout, r is the disc's own radius, p the length of the part
of c along w, m the length of the rest of c, and D = 1/margin a bound on ‖w‖.

Functions named ``printed_*`` and the conditions (7) and (8) compute what the slides print, also
where that is not true. `docs/theory.md` says when it is.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from ._support import Array, valid

__all__ = [
    "best_shift",
    "bound_7_left",
    "c_m",
    "c_p",
    "condition_7",
    "condition_8",
    "condition_9",
    "disc_margin",
    "disc_radius",
    "enclosing_radius",
    "farthest_point",
    "keeps_plane",
    "largest_in_plane_shift",
    "printed_condition_9",
    "printed_radius",
    "shift_hyperplane",
]

# A part of c this much shorter than c is zero: the dot products that find it round by a few times eps.
_ROUNDING = 16 * float(np.finfo(float).eps)


def shift_hyperplane(w: ArrayLike, b: float, c: ArrayLike) -> tuple[Array, float]:
    """Proposition 1: moving w·x + b = 0 by c gives the same w and the free term b − w·c."""
    w, c = _vectors(w, c)
    return w.copy(), valid.number("b", b) - float(w @ c)


def c_p(w: ArrayLike, c: ArrayLike) -> Array:
    """The part of the shift c along the normal w."""
    w, c = _vectors(w, c)
    return (w @ c) / (w @ w) * w


def c_m(w: ArrayLike, b: float, c: ArrayLike) -> Array:
    """(6): c − (b + w·c) w/‖w‖², the projection of the point c onto the plane."""
    return _in_plane(w, c) + _centre(w, b)


def disc_radius(w: ArrayLike, b: float, R: float) -> float:
    """r = √(R² − b²/‖w‖²). In dimension 1 the disc is a single point, and r = 0."""
    centre, R = _centre(w, b), valid.positive("R", R)
    offset = _norm(centre)
    if offset > R * (1 + 1e-14):  # a tangent plane may miss by rounding
        raise ValueError(
            f"R = {R:g} is too small: the plane lies {offset:g} from the origin and misses the ball"
        )
    return math.sqrt(max((R - offset) * (R + offset), 0.0)) if len(centre) > 1 else 0.0


def farthest_point(w: ArrayLike, b: float, c: ArrayLike, R: float) -> Array:
    """Lemma 1, corrected: a point of the two shifted discs that is farthest from the origin.

    It lies on the rim of the copy that moves away from the origin, in the direction in which that
    copy moves within the plane. If m = 0 the whole rim ties, and one of its points is returned.
    """
    w, c = _vectors(w, c)
    centre = _centre(w, b)
    outward = c if centre @ c >= 0 else -c
    direction = _in_plane(w, outward)
    if not direction.any():
        direction = _in_plane(w, np.eye(len(w))[np.abs(w).argmin()])
    return centre + outward + disc_radius(w, b, R) * direction / (_norm(direction) or 1.0)


def printed_radius(w: ArrayLike, b: float, c: ArrayLike, R: float) -> float:
    """Lemma 2 as printed, (5): ‖c + R c_m/‖c_m‖‖, or √(‖c‖² + R²) if c_m = 0."""
    w, c = _vectors(w, c)
    projection, R = c_m(w, b, c), valid.positive("R", R)
    if not projection.any():
        return math.hypot(_norm(c), R)
    return _norm(c + R * projection / _norm(projection))


def enclosing_radius(w: ArrayLike, b: float, c: ArrayLike, R: float) -> float:
    """Lemma 2, corrected: √((m + r)² + p²), the radius of the smallest ball round both shifted discs."""
    return math.hypot(_norm(_in_plane(w, c)) + disc_radius(w, b, R), _norm(c_p(w, c)))


def bound_7_left(w: ArrayLike, b: float, c: ArrayLike, R: float, D: float) -> float:
    """The left side of (7): R_n² D² / (1 + Dp)², with R_n as printed."""
    D = valid.positive("D", D)
    return (printed_radius(w, b, c, R) * D / (1 + D * _norm(c_p(w, c)))) ** 2


def condition_7(w: ArrayLike, b: float, c: ArrayLike, R: float, D: float) -> bool:
    """(7): R_n² D² / (1 + Dp)² ≤ R² D²."""
    return bool(bound_7_left(w, b, c, R, D) <= (R * D) ** 2)


def condition_8(w: ArrayLike, b: float, c: ArrayLike, R: float, D: float) -> bool:
    """(8): R_n² / (1 + Dp)² ≤ R²."""
    return bool(printed_radius(w, b, c, R) / (1 + valid.positive("D", D) * _norm(c_p(w, c))) <= R)


def largest_in_plane_shift(p: float, R: float, D: float) -> float:
    """The largest m that (8) allows when b = 0: √(R² + 2R²Dp + (R²D² − 1)p²) − R.

    If it is negative, no m will do. It is −∞ where the radicand is negative.
    """
    p, R, D = _scalars(p, R, D)
    radicand = R**2 + 2 * R**2 * D * p + ((R * D) ** 2 - 1) * p**2
    return math.sqrt(radicand) - R if radicand >= 0 else -math.inf


def printed_condition_9(p: float, R: float, D: float, *, squared: bool = True) -> bool:
    """(9) in either reading: p²/(1 + Dp)² ≤ R², or with p in the numerator if not `squared`."""
    p, R, D = _scalars(p, R, D)
    return (p**2 if squared else p) / (1 + D * p) ** 2 <= R**2


def condition_9(p: float, R: float, D: float) -> bool:
    """(9), corrected: what (8) says when c_m = 0, namely p(1 − R²D²) ≤ 2R²D."""
    p, R, D = _scalars(p, R, D)
    return p * (1 - (R * D) ** 2) <= 2 * R**2 * D


def best_shift(R: float, D: float) -> tuple[float, float]:
    """The p that minimises the left side of (7), with m = 0 and b = 0, and that minimum.

    They are R²D and R²D²/(1 + R²D²).
    """
    _, R, D = _scalars(0, R, D)
    return R**2 * D, (R * D) ** 2 / (1 + (R * D) ** 2)


def disc_margin(w: ArrayLike, b: float, c: ArrayLike, R: float) -> float:
    """The widest margin between the shifted discs (half their distance): √(p² + (m − r)₊²)."""
    overhang = max(_norm(_in_plane(w, c)) - disc_radius(w, b, R), 0.0)
    return math.hypot(_norm(c_p(w, c)), overhang)


def keeps_plane(w: ArrayLike, b: float, c: ArrayLike, R: float) -> bool:
    """Proposition 2, sharpened: the widest margin gives back the plane iff p > 0 and m ≤ r."""
    w, c = _vectors(w, c)
    return _norm(_in_plane(w, c)) <= disc_radius(w, b, R) and _norm(c_p(w, c)) > _ROUNDING * _norm(c)


def _norm(v: Array) -> float:
    return float(np.linalg.norm(v))


def _normal(w: ArrayLike) -> Array:
    w = np.atleast_1d(valid.finite_array("w", w))
    if w.ndim != 1 or not w.any():
        raise ValueError("w must be a non-zero vector: it is the normal of the plane")
    return w


def _vectors(w: ArrayLike, c: ArrayLike) -> tuple[Array, Array]:
    w = _normal(w)
    return w, valid.vector("c", c, len(w), "the length of w")


def _scalars(p: float, R: float, D: float) -> tuple[float, float, float]:
    return valid.non_negative("p", p), valid.positive("R", R), valid.positive("D", D)


def _centre(w: ArrayLike, b: float) -> Array:
    w = _normal(w)
    return -valid.number("b", b) / (w @ w) * w


def _in_plane(w: ArrayLike, c: ArrayLike) -> Array:
    """c − c_p. Its direction gets used, so what rounding leaves along w is removed, or called zero."""
    w, c = _vectors(w, c)
    rest = c - c_p(w, c)
    rest -= c_p(w, rest)
    return rest if _norm(rest) > _ROUNDING * _norm(c) else np.zeros_like(c)
