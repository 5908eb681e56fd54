"""What every fitted surface can do."""

import warnings
from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from .._support import Array, Indices, all_or_nothing, background, spread
from .._surface import Mesh, Projection, Quality, Surface, quality_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PROBES = 300  # background points, whose projections show where the surface runs


class SurfaceEstimator(OneToOneFeatureMixin, TransformerMixin, BaseEstimator, ABC):
    support_: Indices
    _ADVICE: ClassVar[str] = (
        "Try AutoSVML, or svml fit --auto, which learns the shift and the other settings."
    )
    _PLOT_TRIMMED: ClassVar[bool] = False

    @abstractmethod
    def _fit(self, X: Array) -> Surface:
        """Set the fitted attributes, `support_` among them, and return f."""

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Fit the surface to the rows of X, of shape (n, d). `y` is ignored."""
        return self._fit_rows(X)

    def _fit_rows(self, X: ArrayLike, **per_row: Any) -> Self:
        with all_or_nothing(self):
            vars(self).pop("quality_", None)
            self.X_fit_ = validate_data(self, X, dtype=np.float64, order="C", copy=True)
            self.surface_ = self._fit(self.X_fit_, **per_row)
            self.support_vectors_ = self.X_fit_[self.support_]
        return self

    @cached_property
    def quality_(self) -> Quality:
        """How far the rows lie from the surface, and how much of the surface has no rows near it."""
        check_is_fitted(self)
        return quality_of(self.surface_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "support_vectors_")

    def decision_function(self, X: ArrayLike) -> Array:
        """f at each row. The surface is f = 0."""
        points = self._queries(X)
        return self.surface_(points)

    def distance(self, X: ArrayLike) -> Array:
        """The distance from φ(x) to the surface in feature space, for each row.

        Do not tune on it: a useless model can make it zero everywhere. Use `score`.
        """
        return np.abs(self.decision_function(X)) / self.surface_.norm

    def project(self, X: ArrayLike) -> Projection:
        """The nearest point of the surface to each row, and the distance to it in input space.

        The search is local, so a nearer branch may be missed. Rows for which it does not converge
        are flagged in the result, and counted in a `ConvergenceWarning`.
        """
        return self._project(self._queries(X))

    def transform(self, X: ArrayLike) -> Array:
        """Denoise: move each row to its projection on the surface. One that has none stays where it is."""
        points = self._queries(X)
        projection = self._project(points)
        return np.where(projection.converged[:, None], projection.points, points)

    def mesh(self, *, trim: bool = True, resolution: int | None = None, reach: float = 1.0) -> Mesh:
        """The curve or surface, trimmed to the data unless ``trim=False``. See `Surface.mesh`."""
        check_is_fitted(self)
        mesh = self.surface_.mesh(trim=trim, resolution=resolution, reach=reach)
        return replace(mesh, names=tuple(getattr(self, "feature_names_in_", ())))

    def score(self, X: ArrayLike, y: Any = None) -> float:
        """How closely the surface follows the rows of X, in input space. Higher is better; 0 is perfect.

        It is minus the sum of two mean distances, in units of the training data's spread: from the
        rows to the surface, and from the surface to the nearest row. The second makes a surface pay
        for branches where there are no data. No distance counts for more than twice the spread,
        which is also the price of a projection that fails.
        """
        points = self._queries(X)
        project, unit = self.surface_.project, spread(self.surface_.X)
        to_surface = project(points).distance
        on_surface = project(background(self.surface_.X, PROBES))
        to_data = np.full(PROBES, np.nan)
        to_data[on_surface.converged] = KDTree(points).query(on_surface.points[on_surface.converged])[0]
        return -float(np.fmin(to_surface / unit, 2).mean() + np.fmin(to_data / unit, 2).mean())

    def plot(self, ax: "Axes | None" = None, **style: Any) -> "Axes":
        """Draw a model of 2 or 3 columns with its data, on `ax` or in a new figure. See `Surface.plot`."""
        check_is_fitted(self)
        names = getattr(self, "feature_names_in_", None)
        usual = {"trim": self._PLOT_TRIMMED, "names": names, "support_vectors": self.support_vectors_}
        return self.surface_.plot(ax, **usual | style)

    def _project(self, points: Array) -> Projection:
        projection = self.surface_.project(points)
        if failed := np.count_nonzero(~projection.converged):
            message = f"{failed} of {len(points)} points did not converge onto the surface; see `converged`."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return projection

    def _queries(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_surface" in state:  # version 1 kept the surface private, without its rows or its tube
            surface = state.pop("_surface")
            surface = state["solution_"].surface if "solution_" in state else surface
            state["surface_"] = replace(surface, X=state["X_fit_"])
        super().__setstate__(state)
