"""A value that a conic problem really attains.

An answer that breaks a constraint by 1e-9 can lie far below the optimum, and its multipliers need not show
it. So find points that are feasible. The equalities can be met within a distance that their least singular
value bounds. The cones are met on the way to a second answer, for which each was moved inwards.
"""

import math
from typing import NamedTuple

import cvxpy as cp
import numpy as np
from scipy import sparse

from .._convex import least_singular_value
from .._support import Array, Mask
from ._cones import curved_breach, inward_directions
from ._conic import EPS, ConicAnswer

ROOM = 1e4  # a cone is moved this many times as far as it is broken,
LEAST_ROOM = 1e-9  # and by this share of its size, which the solver can tell from its own residuals


class _Point(NamedTuple):
    value: float  # at most, once the equalities are met
    breach: Array  # of each cone, in units of its inward direction


def attained(conic: ConicAnswer, blur: Array) -> float:
    """An upper bound on the minimum, if each row of Ax is wrong by at most `blur`."""
    rows = _Rows(conic, blur)
    first = rows.point(conic.x, conic.s, conic.b)
    if math.isinf(first.value) or not first.breach.any():
        return first.value
    room = ROOM * first.breach + LEAST_ROOM * rows.by_cone(rows.sizes)
    moved = conic.b - rows.inward @ room
    x, s, _ = conic.again(moved)
    second = rows.point(x.astype(float), s, moved)
    spare, asked = room - second.breach, room > 0
    if math.isinf(second.value) or not (spare[asked] > 0).all():
        return math.inf
    share = (first.breach[asked] / (first.breach + spare)[asked]).max()
    return first.value + share * max(second.value - first.value, 0)


class _Rows:
    """The constraints, without those that only pin a variable to one value."""

    def __init__(self, conic: ConicAnswer, blur: Array) -> None:
        self.conic, self.blur, self.by_columns = conic, blur, conic.solver == cp.CLARABEL
        equalities, self.linear = conic.cones.zero, conic.cones.zero + conic.cones.nonneg
        self.pins = _pins(conic)
        free = conic.A @ sparse.diags_array(np.isnan(self.pins).astype(float))
        self.live: Mask = (abs(free).sum(axis=1) > 0) | (np.arange(len(blur)) >= self.linear)
        self.sizes = self.live * (abs(conic.A) @ np.abs(conic.x) + np.abs(conic.b) + abs(free).sum(axis=1))

        curved = [centre[:, None] for centre in inward_directions(conic.cones, by_columns=self.by_columns)]
        blocks = [sparse.csr_array((equalities, 0)), sparse.eye_array(conic.cones.nonneg), *curved]
        self.inward = sparse.csr_array(sparse.block_diag(blocks))
        lengths = [1] * conic.cones.nonneg + [len(centre) for centre in curved]
        self.cone_of = np.repeat(np.arange(len(lengths)), lengths)

        self.equal = np.flatnonzero(self.live[:equalities])
        moving = np.flatnonzero(abs(free[self.equal]).sum(axis=0))
        self.reach = np.sqrt(free[:, moving].power(2).sum(axis=1))  # of each row, for a step of length 1
        self.moving, E = moving, free[self.equal][:, moving].toarray()
        leading = E[np.arange(len(E)), (E != 0).argmax(axis=1)] if len(E) else np.ones(0)
        stated = np.c_[E, conic.b[self.equal]] / leading[:, None]
        distinct = np.unique(stated + 0.0, axis=0, return_index=True)[1]
        self.firmness = least_singular_value((E / self.reach[self.equal, None])[distinct])

    def by_cone(self, rows: Array) -> Array:
        """The length of each cone's part of a vector."""
        return np.sqrt(np.bincount(self.cone_of, rows[self.conic.cones.zero :] ** 2))

    def point(self, x: Array, s: Array, b: Array) -> _Point:
        conic, linear = self.conic, self.linear
        x = np.where(np.isnan(self.pins), x, self.pins)
        slack = b - conic.A @ x
        doubt = self.live * (self.blur + 4 * EPS * (abs(conic.A) @ np.abs(x) + np.abs(b)))
        unmet = np.linalg.norm(((np.abs(slack) + doubt)[self.equal]) / self.reach[self.equal])
        outside = curved_breach(s[linear:], conic.cones, dual=False, by_columns=self.by_columns)
        void = np.where(np.arange(len(b)) < conic.cones.zero, -np.abs(slack), slack)[~self.live]
        if not (self.firmness > 0 and np.isfinite(x).all() and (void >= 0).all()):
            return _Point(math.inf, self.by_cone(0 * b))
        step = unmet / self.firmness
        doubt += step * self.reach
        breach = np.maximum(doubt - slack, 0)
        # A curved cone is held against the solver's s, which lies in it or nearly so.
        breach[linear:] = (doubt + np.abs(slack - s) + outside * np.abs(s))[linear:]
        slope = np.linalg.norm((conic.P @ x + conic.q)[self.moving])
        value = conic.value_at(x)
        return _Point(float(value + step * (slope + step * abs(conic.P).sum() / 2)), self.by_cone(breach))


def _pins(conic: ConicAnswer) -> Array:
    """The value of each variable whose own bounds leave it just one, and NaN for the others."""
    A = conic.A[: conic.cones.zero + conic.cones.nonneg]
    A.eliminate_zeros()
    rows = np.flatnonzero(np.diff(A.indptr) == 1)
    columns, slopes = A.indices[A.indptr[rows]], A.data[A.indptr[rows]]
    ends, equal = conic.b[rows] / slopes, rows < conic.cones.zero
    low, high = np.full(A.shape[1], -np.inf), np.full(A.shape[1], np.inf)
    np.maximum.at(low, columns, np.where(equal | (slopes < 0), ends, -np.inf))
    np.minimum.at(high, columns, np.where(equal | (slopes > 0), ends, np.inf))
    return np.where((low == high) & np.isin(np.arange(len(low)), columns[~equal]), low, np.nan)
