"""How closely to follow the rows: chosen by leaving each out, and turned into SVML's t and C."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from .._support import Array
from ._field import Field

RIDGES = 2.0 ** np.arange(3, -15, -0.5)
# The normals have seen the row that is left out, which flatters a stiff fit. On generated shapes the
# ridge that comes nearest the truth is about this share of the one that predicts best.
SLACKEN = 0.25
# In standard deviations of f. A larger box makes it cheaper to flatten f than to cross the noise.
# On Gaussian noise, a tube of 0.6 loses the least against a squared loss.
BOX, TUBE = 1.1, 0.6
OUTSIDE = 0.55  # the share of Gaussian noise beyond that tube
LEAST_NOISE = 1e-4  # in σ. An exact line or circle would leave t and C to be chosen by rounding.


@dataclass(frozen=True)
class Smoothing:
    """A least-squares fit with the shift u = σ Σ weight_i n_i·∇φ(x_i), and SVML's settings to match it.

    With v = u/‖u‖, SVML's w is tsv + Σβφ(x). That is the fit's w times ts/‖u‖, if β is. While the shift
    is shorter than the noise s = 2nC − ‖β‖₁, so t alone bounds the fit's charges, and C sets the tube.
    """

    sigma: float
    weights: Array
    ridge: float
    noise: float  # the standard deviation of a left-out row's distance from the surface
    deviation: float  # the same of f there
    reward: float  # w·u

    def t(self, length: float) -> float:
        """The t that bounds the charges at that of a row `BOX` deviations away. `length` is ‖u‖."""
        return length * self.ridge / (self._copies * BOX * self.deviation)

    def C(self, t: float, length: float) -> float:
        """The C at which the tube's half-width, 1 − t w·v, is `TUBE` deviations."""
        return length / (t * self._copies * (t * self.reward / length + TUBE * self.deviation))

    @property
    def _copies(self) -> float:
        """s/C: the number of shifted copies whose multiplier is at its bound."""
        return (2 - OUTSIDE) * float(self.weights.sum())


def smoothing(
    X: Array,
    normals: Array,
    sigma: float,
    ridge: float | None = None,
    *,
    weights: Array | None = None,
) -> Smoothing:
    """Fit with a squared loss. By default, try every ridge and see how near each row left out is."""
    weights = np.ones(len(X)) if weights is None else weights
    field, dipoles = Field(X, sigma), (weights[:, None] * normals)[:, None]
    ridges = RIDGES * weights.mean() if ridge is None else np.array([ridge])
    charges, left_out = _fits(field, dipoles, weights, ridges)
    gradients = field.gradients(dipoles) + field.pull(charges)
    slopes = np.linalg.norm(gradients, axis=2)
    heights = np.maximum(left_out / slopes, LEAST_NOISE)

    # A few rows where the slope vanishes must not decide.
    errors = weights @ np.minimum(heights, 4 * _deviation(heights, weights).min())
    chosen = np.argmin(np.abs(ridges - SLACKEN * ridges[errors.argmin()]))
    return Smoothing(
        sigma,
        weights,
        ridge=float(ridges[chosen]),
        noise=sigma * float(_deviation(heights[:, errors.argmin()], weights)),
        deviation=float(_deviation((heights * slopes)[:, chosen], weights)),
        reward=float(np.vdot(dipoles, gradients[:, chosen])),
    )


def _fits(field: Field, dipoles: Array, weights: Array, ridges: Array) -> tuple[Array, Array]:
    """For each row and ridge, the charge, and the size of f at the row when it has no charge."""
    spectrum, basis = eigh(field.gram(weights), overwrite_a=True, driver="evd")
    gains, roots = 1 / (spectrum[:, None] + ridges), np.sqrt(weights)[:, None]
    solved = basis @ (gains * (basis.T @ field.targets(dipoles, weights)))
    # The intercept is free, so the direction of the mean, whose eigenvalue is 0, leaves no residual.
    diagonal = basis**2 @ gains - roots**2 / weights.sum() / ridges
    return roots * solved, np.abs(solved / diagonal) / roots


def _deviation(sizes: Array, weights: Array) -> Array:
    """The standard deviation of Gaussian errors of these sizes, unmoved by the worst third."""
    return np.quantile(sizes, 0.683, axis=0, weights=weights, method="inverted_cdf")
