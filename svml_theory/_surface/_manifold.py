"""A manifold of any dimension, given by one function for each axis."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._files import stored
from .._support import Array, sample, valid
from ._projection import Frames, Projector, quietly
from ._surface import Surface
from ._zero_set import SEEDS, ZeroSet


@stored("surfaces", "dimension", "X", "origin", "basis")
@dataclass(frozen=True, eq=False, init=False, repr=False)
class Manifold(ZeroSet):
    """A manifold of dimension k, given by f = (f_1..f_c). Call it for f.

    Near the manifold, f is about a multiple of x − (x's foot). The manifold is where f vanishes along the
    c − k strongest directions of its Jacobian. That needs no choice of side, so it can be a curve in
    space or a Möbius strip. It is defined only near its rows.

    Parameters
    ----------
    surfaces : sequence of c Surfaces
        f_1..f_c, which share a kernel.
    dimension : int
        k, which is less than c.
    X : array of shape (n, d)
        The rows that it was fitted to.
    origin, basis : arrays of shape (d,) and (c, d), optional
        If given, the surfaces are functions of ``(x - origin) @ basis.T``, and the manifold lies in the
        span of the basis, whose rows are orthonormal. Otherwise c = d.

    Examples
    --------
    >>> from svml_theory import Linear, Manifold, Surface
    >>> f = [Surface(Linear(), [axis], [1], 0) for axis in ([0, 0, 0], [0, 1, 0], [0, 0, 1])]
    >>> first_axis = Manifold(f, dimension=1, X=[[0, 0, 0], [1, 0, 0], [2, 0, 0]])
    >>> first_axis.project([[1.5, 3, 4]]).distance
    array([5.])

    References
    ----------
    C. Fefferman, S. Ivanov, Y. Kurylev, M. Lassas and H. Narayanan (2018) define a manifold in this way,
    from an average of projections.
    """

    surfaces: tuple[Surface, ...]
    dimension: int
    X: Array
    origin: Array | None
    basis: Array | None

    def __init__(
        self,
        surfaces: Sequence[Surface],
        dimension: int,
        X: ArrayLike,
        origin: ArrayLike | None = None,
        basis: ArrayLike | None = None,
    ) -> None:
        X, c = valid.matrix("X", X), len(surfaces)
        if valid.count("dimension", dimension) >= c:
            raise ValueError(f"a manifold of dimension {dimension} needs more surfaces than that, not {c}")
        if any(f.kernel != surfaces[0].kernel or f.centres.shape[1] != c for f in surfaces):
            raise ValueError(f"the {c} surfaces must share a kernel, and each have {c} columns")
        if basis is None and (origin is not None or c != X.shape[1]):
            raise ValueError(f"without a basis there is no origin, and X must have {c} columns")
        if basis is not None:
            basis = valid.matrix("basis", basis, X.shape[1])
            origin = valid.vector("origin", origin, X.shape[1], "one for each column")  # type: ignore[arg-type]
            if len(basis) != c or not np.allclose(basis @ basis.T, np.eye(c)):
                raise ValueError(f"basis must have {c} orthonormal rows, one for each surface")
        self.__dict__.update(
            surfaces=tuple(surfaces), kernel=surfaces[0].kernel, dimension=int(dimension), X=X
        )
        self.__dict__.update(origin=origin, basis=basis)

    def __call__(self, Z: ArrayLike) -> Array:
        """f at each row, of shape (len(Z), c)."""
        Y = self._components(self._queries(Z))
        return np.column_stack([f(Y) for f in self.surfaces])

    def jacobian(self, Z: ArrayLike) -> Array:
        """The gradients of f_1..f_c along the c axes, of shape (len(Z), c, c)."""
        Y = self._components(self._queries(Z))
        return np.stack([f.gradient(Y) for f in self.surfaces], axis=1)

    def tangents(self, Z: ArrayLike) -> Array:
        """An orthonormal basis of the tangent space at each point of the manifold: (len(Z), k, d)."""
        return self._lifted(np.linalg.svd(self.jacobian(Z))[2][:, -self.dimension :])

    @quietly
    def rank_gap(self, Z: ArrayLike) -> Array:
        """The Jacobian's largest singular value along the manifold over its least across, at each row.

        Near 0, the rank is c − k, as it must be. Near 1, f does not tell along from across. The
        certificates of the c problems say nothing of this.
        """
        slopes = np.linalg.svd(self.jacobian(Z), compute_uv=False)
        return np.nan_to_num(slopes[:, -self.dimension] / slopes[:, -self.dimension - 1], nan=1.0)

    @quietly
    def _frames(self, Z: Array) -> Frames:
        """Newton's step on the strongest directions, and the way back to the span of the basis."""
        k = self.dimension
        U, slopes, directions = np.linalg.svd(np.nan_to_num(self.jacobian(Z)))
        heights = np.einsum("iar,ia->ir", U[:, :, :-k], self(Z)) / slopes[:, :-k]
        offset = self._lifted(np.einsum("ir,ira->ia", heights, directions[:, :-k]))
        if self.origin is not None:
            offset += Z - self.origin - self._lifted(self._components(Z))
        height, tangents = np.hypot.reduce(offset, axis=1), self._lifted(directions[:, -k:])
        return Frames(
            offset / np.where(height, height, 1)[:, None],
            height,
            lambda V: np.einsum("ik,ika->ia", np.einsum("ika,ia->ik", tangents, V), tangents),
        )

    @cached_property
    def _projector(self) -> Projector:
        return Projector(self._frames, sample(self.X, SEEDS), self._length)

    def _components(self, Z: Array) -> Array:
        return Z if self.basis is None else (Z - self.origin) @ self.basis.T

    def _lifted(self, vectors: Array) -> Array:
        return vectors if self.basis is None else vectors @ self.basis

    def __reduce__(self) -> tuple[Any, ...]:
        return Manifold, (self.surfaces, self.dimension, self.X, self.origin, self.basis)  # without caches

    def __repr__(self) -> str:
        return (
            f"<Manifold of dimension {self.dimension} in {self.X.shape[1]} columns: "
            f"{len(self.surfaces)} functions of {self.kernel!r}>"
        )
