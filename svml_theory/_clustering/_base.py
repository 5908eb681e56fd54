"""The labelling routine that the three clusterers share."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from .._estimators import SurfaceEstimator, unjudged
from .._support import Indices, sample, valid
from . import _sign_rule
from ._graph import Graph, neighbour_graph
from ._points import even_sample, nearest

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class SurfaceClusterer(ClusterMixin, BaseEstimator, ABC):
    sigma: float | None
    rule: str
    n_neighbors: int
    max_samples: int | None
    _WIDTHS: ClassVar[dict[str, float]]  # for each rule, the default σ in units of the graph's reach

    @abstractmethod
    def _new_surface(self, sigma: float) -> SurfaceEstimator: ...

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Cluster the rows of X, of shape (n, d). `y` is ignored."""
        rows = validate_data(self, X, dtype=np.float64)
        if self.rule not in tuple(self._WIDTHS):
            raise ValueError(f"rule must be one of {tuple(self._WIDTHS)}, not {self.rule!r}")
        most = len(rows) if self.max_samples is None else valid.count("max_samples", self.max_samples)
        points = (even_sample if self.rule == "cut" else sample)(
            np.unique(rows + 0.0, axis=0), most
        )  # sorted, so the order of the rows cannot matter
        self._check(len(points))
        graph = neighbour_graph(points, valid.count("n_neighbors", self.n_neighbors))
        self.sigma_ = self._WIDTHS[self.rule] * graph.reach if self.sigma is None else self.sigma
        with unjudged():
            self.surface_ = self._new_surface(self.sigma_).fit(points)

        groups = self._label(graph)
        _, first, groups = np.unique(groups, return_index=True, return_inverse=True)
        near = nearest(points, rows)
        self._point_labels = np.lexsort((first, -np.bincount(groups[near]))).argsort()[groups]
        self.labels_, self.n_clusters_ = self._point_labels[near], len(first)
        return self

    def _check(self, distinct_rows: int) -> None:
        """Refuse settings that cannot be met, before the surface is fitted."""

    def _label(self, graph: Graph) -> Indices:
        if self.rule == "all-pairs":
            return _sign_rule.over_all_pairs(self.surface_.surface_, graph.points)
        return _sign_rule.over_neighbours(self.surface_.surface_, self.surface_.surface_.tube, graph)

    def predict(self, X: ArrayLike) -> Indices:
        """The cluster of each row: that of the nearest point to which the surface was fitted."""
        check_is_fitted(self, "labels_")
        X = validate_data(self, X, dtype=np.float64, reset=False)
        return self._point_labels[nearest(self.surface_.X_fit_, X)]

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw a 2-D model: its surface, and by cluster the points to which that was fitted."""
        from .._plotting import plot_clusters  # Matplotlib is slow to import

        check_is_fitted(self, "labels_")
        names = getattr(self, "feature_names_in_", None)
        return plot_clusters(self.surface_.surface_, self.surface_.X_fit_, self._point_labels, names, ax)
