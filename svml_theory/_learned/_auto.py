"""The estimator that learns its shift."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import OutlierMixin
from tqdm import tqdm

from .._estimators import FITTED, CollapseWarning, SurfaceEstimator
from .._files import stored
from .._problem import DEFAULT_TOL, Instance, collapse_threshold
from .._solver import solve
from .._support import Array, Indices, spread, valid
from .._surface import Surface
from ._neighbours import strays, surface_scale
from ._normals import ROUNDS, learn_normals
from ._patches import nearest_supported
from ._rows import distinct_rows, require_room
from ._shift import learned_instance
from ._smoothing import smoothing

# In radii of the smallest flat neighbourhood. A narrow kernel tells the sides of a thin part apart,
# and a wide one gives the truer surface.
NORMALS_WIDTH, SURFACE_WIDTH = 0.8, 2.5
RIDGE = 0.1  # for each row of that neighbourhood. With less, a noisy sheet splits into two, back to back.
OUTLYING, LEAST_OUTLYING = 4.0, 0.04  # in standard deviations of the noise; and in σ, for clean data


@stored(*FITTED, "solution_", "sigma_", "t_", "C_", "rows_", "normals_", "noise_", "offset_", "feet_")
class AutoSVML(OutlierMixin, SurfaceEstimator):
    """SVML with a learned shift: a curve or surface that follows the points, with nothing to tune.

    The slides shift every point by the same φ(c). Here the shift is Σ n_i·∇φ(x_i), across the surface
    everywhere, and the normals n_i are learned. This is our own addition to the method. The surface is
    the certified solution of an ordinary `Instance`; no certificate covers the choice of that instance.

    Parameters
    ----------
    sigma : float, optional
        The width of the inverse multiquadric kernel, in the units of the data. By default 2.5 times
        the radius at which the rows' neighbourhoods begin to look flat.
    t : float, optional
        The length of the shift. A larger t gives a smoother surface. By default it is chosen by
        leaving rows out.
    C : float, optional
        The price of a point outside the tube. By default the tube holds about half of the rows.
    contamination : "auto" or float in (0, 0.5], default "auto"
        The share of the training rows that `predict` calls outliers. With "auto", an outlier lies more
        than four standard deviations of the noise from the surface.
    max_rows : int, default 4000
        Of more distinct rows than this, a sample is fitted. Time grows as its cube.
    tol : float, default 1e-6
        The largest relative gap that counts as optimal.
    memory_limit_gb : float, default 8
        A fit that would need more raises `MemoryError`.
    verbose : bool, default False
        Show progress on standard error.

    Attributes
    ----------
    solution_ : Solution
        The multipliers and the certificate; ``solution_.instance`` holds the shift.
    surface_ : Surface
        f. Unlike `SVML`'s, this estimator's `decision_function` is an outlier score.
    sigma_, t_, C_ : float
        The values used.
    rows_ : integer array of shape (m,)
        The rows of X that the certificate covers, in the instance's order: one of each set of equal
        rows, at most `max_rows`, and no strays.
    normals_ : array of shape (m, d)
        The learned unit normals at those rows.
    noise_ : float
        The standard deviation of the rows about the surface, in the units of the data.
    offset_ : float
        The `score_samples` below which a row is an outlier.
    support_, support_vectors_ : arrays
        The indices in X of the rows with β ≠ 0, and those rows.
    X_fit_ : array of shape (n, d)
    """

    _ADVICE = "Leave sigma, t and C to be chosen, give the columns one unit, and look at the rows."
    _PLOT_TRIMMED = True

    def __init__(
        self,
        *,
        sigma: float | None = None,
        t: float | None = None,
        C: float | None = None,
        contamination: float | str = "auto",
        max_rows: int = 4000,
        tol: float = DEFAULT_TOL,
        memory_limit_gb: float = 8.0,
        verbose: bool = False,
    ) -> None:
        self.sigma = sigma
        self.t = t
        self.C = C
        self.contamination = contamination
        self.max_rows = max_rows
        self.tol = tol
        self.memory_limit_gb = memory_limit_gb
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the surface to the rows of X, of shape (n, d) with d from 2 to 64. `y` is ignored.

        A weight of 2 is a repeated row and 0 a removed one.
        """
        return self._fit_rows(X, sample_weight=sample_weight)

    def score_samples(self, X: ArrayLike) -> Array:
        """Minus the distance that `transform` moves each row, in input space. Lower is more outlying."""
        return -self._distances(self._queries(X))

    def decision_function(self, X: ArrayLike) -> Array:
        """``score_samples(X) - offset_``, negative for outliers. For f, call `surface_`."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: ArrayLike) -> Indices:
        """+1 for each row that lies on the surface, and −1 for an outlier."""
        return np.where(self.decision_function(X) >= 0, 1, -1)

    def _fit(self, X: Array, sample_weight: ArrayLike | None = None) -> Surface:
        self._check_parameters()
        present, rows, weights = distinct_rows(X, sample_weight, self.max_rows)
        require_room(len(rows), self.memory_limit_gb)
        with tqdm(total=ROUNDS + 3, desc="learning normals", disable=not self.verbose) as progress:
            instance = self._learn(X, rows, weights, progress)
            _advance(progress, "solving")
            self.solution_ = solve(instance, tol=self.tol, memory_limit_gb=self.memory_limit_gb)
            _advance(progress, "measuring the noise")
            f = self.solution_.surface
            self.surface_ = Surface(f.kernel, f.centres, f.weights, f.intercept, X[present], f.tube)
            self._set_offset(X[rows], weights)
            _advance(progress, "fitted")
        if instance.C <= (threshold := collapse_threshold(instance)):
            warnings.warn(
                f"Every multiplier equals C = {instance.C:g}, so the surface is the shift's alone. "
                f"Raise C well above {threshold:.3g}, or leave it to be chosen.",
                CollapseWarning,
                stacklevel=4,
            )
        self.t_, self.C_, self.support_ = instance.t, instance.C, self.rows_[self.solution_.support]
        return self.surface_

    def _learn(self, X: Array, rows: Indices, weights: Array, progress: tqdm) -> Instance:
        unit = spread(X[rows])
        points = (X[rows] - X[rows[0]]) / unit
        neighbours, radius = surface_scale(points)
        kept = ~strays(points, neighbours, radius)
        points, weights, self.rows_ = points[kept], weights[kept], rows[kept]
        self.sigma_ = SURFACE_WIDTH * radius * unit if self.sigma is None else float(self.sigma)

        self.normals_ = learn_normals(
            points,
            NORMALS_WIDTH * radius,
            RIDGE * neighbours,
            weights=weights / weights.mean(),
            neighbours=neighbours,
            tick=progress.update,
        )
        progress.set_description("choosing t and C")
        fit = smoothing(X[self.rows_], self.normals_, self.sigma_, weights=weights)
        self.noise_ = fit.noise
        return learned_instance(X[self.rows_], self.normals_, fit, self.t, self.C)

    def _set_offset(self, X: Array, weights: Array) -> None:
        """Find where the surface has data on it, and how far from there an outlier lies."""
        limit = max(OUTLYING * self.noise_, LEAST_OUTLYING * self.sigma_)
        feet = self.surface_.project(self.solution_.instance.X)
        if not feet.converged.any():
            raise ValueError(
                "no surface passes near the rows with this sigma, t and C: leave them to be chosen"
            )
        self.feet_ = feet.points[feet.distance <= max(limit, np.nanmedian(feet.distance))]
        if self.contamination != "auto":
            share = 1 - float(self.contamination)
            limit = np.quantile(self._distances(X), share, weights=weights, method="inverted_cdf")
        self.offset_ = -float(limit)

    def _denoised(self, points: Array) -> Array:
        return nearest_supported(self.surface_, self.feet_, points, self.sigma_)

    def _distances(self, X: Array) -> Array:
        return np.hypot.reduce(self._denoised(X) - X, axis=1)

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_feet" in state:  # version 2
            state["feet_"] = state.pop("_feet")
        super().__setstate__(state)

    def _check_parameters(self) -> None:
        """Before the time is spent."""
        for name in ("sigma", "t", "C"):
            if (value := getattr(self, name)) is not None:
                valid.positive(name, value, or_infinite=name == "C")
        valid.positive("tol", self.tol)
        valid.count("max_rows", self.max_rows)
        share = self.contamination
        if share != "auto" and (
            isinstance(share, str) or not 0 < valid.number("contamination", share) <= 0.5
        ):
            raise ValueError(f'contamination must be "auto" or a share in (0, 0.5], not {share!r}')


def _advance(progress: tqdm, stage: str) -> None:
    progress.update()
    progress.set_description(stage)
