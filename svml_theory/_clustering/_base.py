"""The labelling routine that the three clusterers share."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data
from tqdm import tqdm

from .._estimators import StoredEstimator, SurfaceEstimator, fit_unjudged
from .._learned import AutoSVML
from .._support import Array, Indices, all_or_nothing, one_blas_thread, sample, valid
from . import _sign_rule
from ._graph import Graph, neighbour_graph
from ._points import distinct, even_sample, nearest

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SIGN_RULES = ("neighbours", "all-pairs")
SIGN_WIDTH = 1.5  # their default σ, in units of the graph's reach


class SurfaceClusterer(ClusterMixin, StoredEstimator, ABC):
    sigma: float | None
    rule: str
    n_neighbors: int
    max_samples: int | None
    verbose: bool
    _RULES: ClassVar[tuple[str, ...]] = SIGN_RULES

    @abstractmethod
    def _new_surface(self, sigma: float) -> SurfaceEstimator: ...

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Cluster the rows of X, of shape (n, d). `y` is ignored."""
        looks = "{desc}: {n} steps [{elapsed}]"
        with all_or_nothing(self), tqdm(desc="sampling", bar_format=looks, disable=not self.verbose) as bar:
            rows = validate_data(self, X, dtype=np.float64)
            points = self._points(rows)
            self._check(len(points))
            with one_blas_thread():  # many small eigenproblems, which a second thread slows
                self._point_labels = self._group(points, bar)
            bar.set_description_str("labelling the rows")
            self._number_by_size(self._assign(rows))
            bar.set_description_str(f"found {self.n_clusters_} cluster(s)")
        return self

    def predict(self, X: ArrayLike) -> Indices:
        """The cluster of each row.

        Under ``rule="smooth"`` it is the one on whose curve or surface the row lies. Otherwise it is that
        of the nearest point to which the surface was fitted.
        """
        check_is_fitted(self, "labels_")
        return self._assign(validate_data(self, X, dtype=np.float64, reset=False))

    def plot(self, ax: "Axes | None" = None, **style: Any) -> "Axes":
        """Draw by cluster the points to which the surface was fitted; in the plane, with that surface.

        `style` is as for `Surface.plot`.
        """
        from .._plotting import plot_clusters  # Matplotlib is slow to import

        check_is_fitted(self, "labels_")
        fitted, style = self.surface_, {"trim": self.rule == "smooth"} | style
        return plot_clusters(fitted.surface_, fitted.X_fit_, self._point_labels, self._columns, ax, **style)

    def fit_surfaces(self, **settings: Any) -> list[AutoSVML]:
        """Each cluster's own curve or surface: an ``AutoSVML(**settings)`` for each label, in their order.

        They are fitted to the clusterer's points, which are at most `max_samples` of the rows.
        """
        check_is_fitted(self, "labels_")
        models = []
        for label in tqdm(range(self.n_clusters_), desc="fitting each cluster", disable=not self.verbose):
            try:
                model = AutoSVML(**settings).fit(self.surface_.X_fit_[self._point_labels == label])
            except ValueError as error:
                raise ValueError(f"cluster {label} has no surface: {error}") from error
            models.append(model._with_columns(self._columns))
        return models

    def plot_surfaces(self, ax: "Axes | None" = None, **style: Any) -> "Axes":
        """Fit each cluster's own curve or surface, and draw them in the clusters' colours.

        The data must have 2 or 3 columns. `style` is as for `Surface.plot`.
        """
        from ._picture import plot_surfaces  # Matplotlib is slow to import

        check_is_fitted(self, "labels_")
        return plot_surfaces(
            self.fit_surfaces, self.surface_.X_fit_, self._point_labels, ax, self._columns, style
        )

    def _points(self, rows: Array) -> Array:
        """Distinct and sorted, so that the order of the rows cannot matter."""
        if self.rule not in self._RULES:
            raise ValueError(f"rule must be one of {self._RULES}, not {self.rule!r}")
        most = len(rows) if self.max_samples is None else valid.count("max_samples", self.max_samples)
        return (sample if self.rule in SIGN_RULES else even_sample)(distinct(rows), most)

    def _check(self, distinct_rows: int) -> None:
        """Refuse settings that cannot be met, before the surface is fitted."""
        valid.count("n_neighbors", self.n_neighbors)
        if self.sigma is not None:
            valid.positive("sigma", self.sigma)

    def _group(self, points: Array, bar: tqdm) -> Indices:
        """Fit the surface, and label the points."""
        graph = self._fit_over_graph(points, SIGN_WIDTH, bar)
        surface = self.surface_.surface_
        if self.rule == "all-pairs":
            return _sign_rule.over_all_pairs(surface, points)
        return _sign_rule.over_neighbours(surface, surface.tube, graph)

    def _fit_over_graph(self, points: Array, width: float, bar: tqdm) -> Graph:
        graph = neighbour_graph(points, self.n_neighbors)
        advance(bar, "fitting the surface")
        self.sigma_ = width * graph.reach if self.sigma is None else self.sigma
        self.surface_ = fit_unjudged(self._new_surface(self.sigma_), points)
        advance(bar, "cutting the graph")
        return graph

    def _assign(self, rows: Array) -> Indices:
        return self._point_labels[nearest(self.surface_.X_fit_, rows)]

    def _number_by_size(self, row_labels: Indices) -> Indices:
        """Renumber from 0 for the largest cluster. Returns the new number of each old one."""
        used, first = np.unique(self._point_labels, return_index=True)
        numbers = np.zeros(used[-1] + 1, dtype=np.intp)
        numbers[used] = np.lexsort((first, -np.bincount(row_labels)[used])).argsort()
        self._point_labels, self.labels_ = numbers[self._point_labels], numbers[row_labels]
        self.n_clusters_ = len(used)
        return numbers


def advance(bar: tqdm, stage: str) -> None:
    bar.update()
    bar.set_description_str(stage)
