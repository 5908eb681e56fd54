"""The three clusterers that the slides compare."""

from typing import Any, ClassVar

from .._estimators import OCSVM, SVML, KPCASurface
from .._support import Array, Indices, valid
from . import _cut
from ._base import SurfaceClusterer
from ._graph import Graph


class SVMLC(SurfaceClusterer):
    """Clustering by the SVML surface.

    A narrow RBF surface passes through every point, and f falls away in the gaps between them. Each edge
    of a neighbour graph is weighed by how far f falls along it, and the graph is cut where it is weak.
    Duplicate rows count once. A fit takes some seconds for 2,000 rows, and little more for a million.

    Parameters
    ----------
    n_clusters : int, optional
        By default it is read from the graph's spectrum, and lies between 1 and 60.
    sigma : float, optional
        The kernel's width, in the units of the data. By default it follows the median distance to the
        `n_neighbors`-th neighbour.
    C, t, shift
        As for `SVML`, except that `shift` can only be a vector.
    rule : {"cut", "neighbours", "all-pairs"}, default "cut"
        The other two are the slides' rule, which links two points unless f changes sign between them:
        over the neighbour graph, or over all pairs as printed. They take no `n_clusters`, and need σ tuned.
    n_neighbors : int, default 10
        At most a quarter of the rows are used as neighbours.
    max_samples : int or None, default 2000
        The surface is fitted to at most so many distinct rows, and the others take the label of the
        nearest. Raise it if a cluster may hold under 1% of the rows; the time grows with its cube.

    Attributes
    ----------
    labels_ : array of shape (n,)
        From 0 for the largest cluster.
    n_clusters_ : int
    sigma_ : float
    surface_ : SVML
        The fitted surface, with its certificate in ``surface_.solution_``.
    """

    _WIDTHS: ClassVar = {"cut": 0.25, "neighbours": 1.5, "all-pairs": 1.5}

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        sigma: float | None = None,
        C: float = 1e5,
        t: float = 0.01,
        shift: Any = None,
        rule: str = "cut",
        n_neighbors: int = 10,
        max_samples: int | None = 2000,
    ) -> None:
        self.n_clusters = n_clusters
        self.sigma = sigma
        self.C = C
        self.t = t
        self.shift = shift
        self.rule = rule
        self.n_neighbors = n_neighbors
        self.max_samples = max_samples

    def _check(self, distinct_rows: int) -> None:
        if self.shift is not None:  # a row's number would mean another row once they are sorted
            valid.vector("shift", self.shift, self.n_features_in_, "one entry for each column of X")
        if self.n_clusters is None:
            return
        if self.rule != "cut":
            raise ValueError(
                f"n_clusters needs rule='cut': under {self.rule!r} the sign of f fixes the number"
            )
        if valid.count("n_clusters", self.n_clusters) > distinct_rows:
            limit = (
                "max_samples is" if distinct_rows == self.max_samples else "the number of distinct rows is"
            )
            raise ValueError(f"n_clusters is {self.n_clusters}, but {limit} only {distinct_rows}")

    def _new_surface(self, sigma: float) -> SVML:
        shift = None if self.shift is None else valid.finite_array("shift", self.shift)
        return SVML(C=self.C, t=self.t, sigma=sigma, shift=shift)

    def _label(self, graph: Graph) -> Indices:
        if self.rule != "cut":
            return super()._label(graph)
        return _cut.cut(graph, self._openness(graph), self.n_clusters)

    def _openness(self, graph: Graph) -> Array:
        return _cut.openness(self.surface_.surface_, self.sigma_, graph)


class SVCL(SurfaceClusterer):
    """Ben-Hur's support vector clustering: the slides' rule on the smallest sphere round the data.

    Parameters
    ----------
    sigma, n_neighbors, max_samples
        As for `SVMLC`.
    C : float, default 1
        As for `OCSVM`.
    rule : {"neighbours", "all-pairs"}, default "neighbours"

    Attributes
    ----------
    labels_, n_clusters_, sigma_
        As for `SVMLC`.
    surface_ : OCSVM
    """

    _WIDTHS: ClassVar = {"neighbours": 1.5, "all-pairs": 1.5}

    def __init__(
        self,
        *,
        sigma: float | None = None,
        C: float = 1.0,
        rule: str = "neighbours",
        n_neighbors: int = 10,
        max_samples: int | None = 2000,
    ) -> None:
        self.sigma = sigma
        self.C = C
        self.rule = rule
        self.n_neighbors = n_neighbors
        self.max_samples = max_samples

    def _new_surface(self, sigma: float) -> OCSVM:
        return OCSVM(C=self.C, sigma=sigma)


class KPCAClustering(SurfaceClusterer):
    """The slides' rule on the KPCA surface.

    Parameters
    ----------
    sigma, n_neighbors, max_samples
        As for `SVMLC`.
    component, floor
        As for `KPCASurface`, but `floor` is 0.5 by default: weak components cut clusters to pieces.
    rule : {"neighbours", "all-pairs"}, default "neighbours"

    Attributes
    ----------
    labels_, n_clusters_, sigma_
        As for `SVMLC`.
    surface_ : KPCASurface
    """

    _WIDTHS: ClassVar = {"neighbours": 1.5, "all-pairs": 1.5}

    def __init__(
        self,
        *,
        sigma: float | None = None,
        component: int | None = None,
        floor: float = 0.5,
        rule: str = "neighbours",
        n_neighbors: int = 10,
        max_samples: int | None = 2000,
    ) -> None:
        self.sigma = sigma
        self.component = component
        self.floor = floor
        self.rule = rule
        self.n_neighbors = n_neighbors
        self.max_samples = max_samples

    def _new_surface(self, sigma: float) -> KPCASurface:
        return KPCASurface(sigma=sigma, component=self.component, floor=self.floor)
