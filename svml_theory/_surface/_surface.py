"""A sum of kernel terms and its zero set: the form of every surface here."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from .._files import stored
from .._kernels import Kernel, KernelLike, as_kernel, blocks
from .._support import Array, background, sample, valid
from ._mesh import Mesh
from ._meshing import mesh_of
from ._projection import Frames, Projector
from ._spline import SplineProjector, frames_of
from ._zero_set import SEEDS, ZeroSet

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@stored("kernel", "centres", "weights", "intercept", "X", "tube")
@dataclass(frozen=True, eq=False, init=False, repr=False)
class Surface(ZeroSet):
    """The hypersurface f = 0, where f(z) = Σ weights[j] K(z, centres[j]) + intercept. Call it for f.

    Parameters
    ----------
    kernel : Kernel or callable
    centres : array of shape (m, d)
    weights : array of shape (m,)
    intercept : float
    X : array of shape (n, d), optional
        The rows that the surface was fitted to, which say where to look for it. By default the centres.
    tube : float
        The half-width, in f, of the band round the surface in which points cost nothing.
    """

    kernel: Kernel
    centres: Array
    weights: Array
    intercept: float
    X: Array
    tube: float

    def __init__(
        self,
        kernel: KernelLike,
        centres: ArrayLike,
        weights: ArrayLike,
        intercept: float,
        X: ArrayLike | None = None,
        tube: float = 0.0,
    ) -> None:
        centres = valid.matrix("centres", centres)
        self.__dict__.update(
            kernel=as_kernel(kernel),
            centres=centres,
            weights=valid.vector("weights", weights, len(centres), "one for each centre"),
            intercept=valid.number("intercept", intercept),
            X=centres if X is None else valid.matrix("X", X, centres.shape[1]),
            dimension=centres.shape[1] - 1,
            tube=valid.non_negative("tube", tube),
        )

    def __call__(self, Z: ArrayLike) -> Array:
        """f at each row."""
        return self.kernel.weighted_sum(self._queries(Z), self.centres, self.weights) + self.intercept

    def gradient(self, Z: ArrayLike) -> Array:
        """∇f at each row, of shape (len(Z), d). On the surface it is a normal."""
        Z = self._queries(Z)
        gradients = np.empty(Z.shape)
        for rows in blocks(len(Z), len(self.centres)):
            gradients[rows] = self.kernel.gradient(Z[rows], self.centres, self.weights)
        return gradients

    def mesh(self, *, trim: bool = True, resolution: int | None = None, reach: float = 1.0) -> Mesh:
        """The curve as segments, or the surface as triangles, for data with 2 or 3 columns.

        Parameters
        ----------
        trim : bool, default True
            Keep only the part that has rows on it. Otherwise every branch in the box round the data.
        resolution : int, optional
            The number of cells along the data's longest side. By default it follows the kernel's
            width and the rows' spacing.
        reach : float, default 1
            Scales the longest gap between rows that trimming bridges. Raise it to close a hole,
            and lower it to open one.
        """
        return mesh_of(self, self.X, self.kernel.width, trim, resolution, reach)

    def plot(self, ax: "Axes | None" = None, **style: Any) -> "Axes":
        """Draw the surface and its rows, for data with 2 or 3 columns. Returns the axis.

        Parameters
        ----------
        ax : Axes, optional
            By default, that of a new figure. For 3 columns, one made with ``projection="3d"``.
        **style
            ``trim`` (default False) draws only the part that has rows on it. ``names`` label the axes,
            ``legend=False`` leaves out the legend, and ``data_style`` is a dict for the rows' ``scatter``.
            The rest, such as ``color``, ``alpha``, ``linewidth`` and ``linestyle``, style the surface.
        """
        from .._plotting import plot_surface  # Matplotlib is slow to import

        return plot_surface(self, ax, **style)

    @cached_property
    def norm(self) -> float:
        """‖w‖, where f(z) = w·φ(z) + intercept."""
        squared = self.weights @ self.kernel.weighted_sum(self.centres, self.centres, self.weights)
        return math.sqrt(max(float(squared), 0.0))

    def _frames(self, Z: Array) -> Frames:
        return frames_of(self, self._length, Z)

    @cached_property
    def _projector(self) -> Projector:
        seeds = np.vstack([sample(self.X, SEEDS), background(self.X, SEEDS)])
        return SplineProjector(self, seeds, self._length)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}  # without what is cached

    def __setstate__(self, state: dict[str, Any]) -> None:
        state.pop("norm", None)  # version 1 stored it, and had neither X nor tube
        Surface.__init__(self, **state)

    def __repr__(self) -> str:
        terms, columns = self.centres.shape
        return f"<Surface in {columns} dimensions: {terms} terms of {self.kernel!r}>"
