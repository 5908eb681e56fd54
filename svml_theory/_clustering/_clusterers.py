"""The three clusterers that the slides compare."""

import warnings
from typing import Any

from tqdm import tqdm

from .._estimators import OCSVM, SVML, KPCASurface, PoorFitWarning, fit_unjudged
from .._support import Array, Indices, valid
from . import _cut
from ._base import SIGN_RULES, SurfaceClusterer, advance
from ._graph import Graph
from ._smooth import Atlas, Cloud, cloud_of, elected_atlas


class SVMLC(SurfaceClusterer):
    """Clustering by the SVML surface.

    A narrow RBF surface passes through every point, and f falls away in the gaps between them. Each edge
    of a neighbour graph is weighed by how far f falls along it, and the graph is cut where it is weak.
    Duplicate rows count once. A fit takes some seconds for 2,000 rows, and little more for a million.

    Parameters
    ----------
    n_clusters : int, optional
        By default it is found from the data. Under "cut" it then lies between 1 and 60.
    sigma : float, optional
        The kernel's width, in the units of the data. By default it follows the median distance to the
        `n_neighbors`-th neighbour.
    C, t, shift
        As for `SVML`, except that `shift` can only be a vector.
    rule : {"cut", "smooth", "neighbours", "all-pairs"}, default "cut"
        "smooth" is for points on curves or surfaces, which may cross. It learns the shift, t and C, and
        follows each smooth piece by the surface's normals. It ignores `C`, `t` and `n_neighbors`.
        The other two are the slides' rule, which links two points unless f changes sign between them:
        over the neighbour graph, or over all pairs as printed. They take no `n_clusters`, and need σ tuned.
    n_neighbors : int, default 10
        At most a quarter of the rows are used as neighbours.
    max_samples : int or None, default 2000
        The surface is fitted to at most so many distinct rows, and the others take the label of the
        nearest. Raise it if a cluster may hold under 1% of the rows; the time grows with its cube.
    verbose : bool, default False
        Show progress on standard error.

    Attributes
    ----------
    labels_ : array of shape (n,)
        From 0 for the largest cluster.
    n_clusters_ : int
    sigma_ : float
    surface_ : SVML
        The fitted surface, with its certificate in ``surface_.solution_``.
    """

    _RULES = ("cut", "smooth", *SIGN_RULES)
    _atlas: Atlas | None = None  # the smooth rule's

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
        verbose: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.sigma = sigma
        self.C = C
        self.t = t
        self.shift = shift
        self.rule = rule
        self.n_neighbors = n_neighbors
        self.max_samples = max_samples
        self.verbose = verbose

    def _check(self, distinct_rows: int) -> None:
        super()._check(distinct_rows)
        if self.shift is not None and self.rule == "smooth":
            raise ValueError("shift cannot be given under rule='smooth', which learns it")
        if self.shift is not None:  # a row's number would mean another row once they are sorted
            valid.vector("shift", self.shift, self.n_features_in_, "one entry for each column of X")
        if self.n_clusters is None:
            return
        if self.rule in SIGN_RULES:
            raise ValueError(
                f"n_clusters needs rule='cut' or 'smooth': under {self.rule!r} the sign of f fixes the number"
            )
        if valid.count("n_clusters", self.n_clusters) > distinct_rows:
            limit = (
                "max_samples is" if distinct_rows == self.max_samples else "the number of distinct rows is"
            )
            raise ValueError(f"n_clusters is {self.n_clusters}, but {limit} only {distinct_rows}")

    def _new_surface(self, sigma: float) -> SVML:
        shift = None if self.shift is None else valid.finite_array("shift", self.shift)
        return SVML(C=self.C, t=self.t, sigma=sigma, shift=shift)

    def _group(self, points: Array, bar: tqdm) -> Indices:
        self._atlas = None
        if self.rule in SIGN_RULES:
            return super()._group(points, bar)
        if self.rule == "smooth":
            if cloud := cloud_of(points):
                return self._follow_sheets(points, cloud, bar)
            message = (
                "The rows are too few or too scattered to show curves or surfaces, so rule='cut' is used."
            )
            warnings.warn(message, PoorFitWarning, stacklevel=3)
        graph = self._fit_over_graph(points, _cut.WIDTH, bar)
        return _cut.cut(graph, self._openness(graph), self.n_clusters)

    def _follow_sheets(self, points: Array, cloud: Cloud, bar: tqdm) -> Indices:
        advance(bar, "learning normals")
        self.sigma_ = cloud.sigma if self.sigma is None else self.sigma
        normals = cloud.learned_normals(self.sigma_, bar.update)
        advance(bar, "following the sheets")
        atlas = elected_atlas(cloud, self._tangents(cloud, normals, bar), self.n_clusters, bar.update)
        advance(bar, "fitting the surface")
        self.surface_ = fit_unjudged(cloud.surface(points, normals, self.sigma_), points)
        self._atlas = atlas.pruned(points)
        return self._atlas(points)

    def _tangents(self, cloud: Cloud, normals: Array, bar: tqdm) -> list[Array]:
        """At two widths: the wider keeps a shallow crossing apart, and the narrower follows tight bends."""
        if not cloud.has_normals:
            return [cloud.tangents(None)]
        return [cloud.tangents(normals), cloud.tangents(cloud.learned_normals(self.sigma_ / 2, bar.update))]

    def _assign(self, rows: Array) -> Indices:
        return self._atlas(rows) if self._atlas else super()._assign(rows)

    def _number_by_size(self, row_labels: Indices) -> Indices:
        numbers = super()._number_by_size(row_labels)
        if self._atlas:
            self._atlas = self._atlas.renumbered(numbers)
        return numbers

    def _openness(self, graph: Graph) -> Array:
        return _cut.openness(self.surface_.surface_, self.sigma_, graph)


class SVCL(SurfaceClusterer):
    """Ben-Hur's support vector clustering: the slides' rule on the smallest sphere round the data.

    Parameters
    ----------
    sigma, n_neighbors, max_samples, verbose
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

    def __init__(
        self,
        *,
        sigma: float | None = None,
        C: float = 1.0,
        rule: str = "neighbours",
        n_neighbors: int = 10,
        max_samples: int | None = 2000,
        verbose: bool = False,
    ) -> None:
        self.sigma = sigma
        self.C = C
        self.rule = rule
        self.n_neighbors = n_neighbors
        self.max_samples = max_samples
        self.verbose = verbose

    def _new_surface(self, sigma: float) -> OCSVM:
        return OCSVM(C=self.C, sigma=sigma)


class KPCAClustering(SurfaceClusterer):
    """The slides' rule on the KPCA surface.

    Parameters
    ----------
    sigma, n_neighbors, max_samples, verbose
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

    def __init__(
        self,
        *,
        sigma: float | None = None,
        component: int | None = None,
        floor: float = 0.5,
        rule: str = "neighbours",
        n_neighbors: int = 10,
        max_samples: int | None = 2000,
        verbose: bool = False,
    ) -> None:
        self.sigma = sigma
        self.component = component
        self.floor = floor
        self.rule = rule
        self.n_neighbors = n_neighbors
        self.max_samples = max_samples
        self.verbose = verbose

    def _new_surface(self, sigma: float) -> KPCASurface:
        return KPCASurface(sigma=sigma, component=self.component, floor=self.floor)
