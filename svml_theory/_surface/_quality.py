"""Whether a surface follows its rows. A certificate cannot say: it judges the solver, not the model."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from .._support import Array, sample, spread
from ._footprint import LEAST_RADIUS, NEIGHBOURS
from ._surface import Surface
from ._thickness import thickness

MOST_ROWS = 2000  # stand for the data
PROBES = (30, 400)  # the least and most of them that are projected; 400 give a share to about 0.02
WORK = 10**7  # probes · columns · (kernel terms + rows), which decides between those
STEPS = 32  # along each random line
NOISES, LEAST_TOLERANCE = 3.0, 0.02  # a row is far beyond so many thicknesses, and this share of the spread
MOST_FAR, MOST_EMPTY = 0.2, 0.7


@dataclass(frozen=True)
class Quality:
    """How well a surface follows the rows that it was fitted to, estimated from a sample of them.

    Attributes
    ----------
    mean_distance, median_distance : float
        From the rows to the surface, in input space and in the units of the data.
        Rows that could not be projected are left out; NaN if none could.
    far_share : float
        The share of the rows that lie further from the surface than their own scatter explains.
    empty_share : float
        The share of the untrimmed surface, in the box round the data, that has no rows near it.
    rows : int
        How many rows were projected.
    problems : tuple of str
        Why the fit is poor; empty if it is not.
    """

    mean_distance: float
    median_distance: float
    far_share: float
    empty_share: float
    rows: int
    problems: tuple[str, ...]

    @property
    def poor(self) -> bool:
        """Whether the surface should not be trusted to describe the data."""
        return bool(self.problems)

    def __str__(self) -> str:
        verdict = f"poor fit ({'; '.join(self.problems)})" if self.poor else "good fit"
        return (
            f"{verdict}: the rows lie {self.mean_distance:.3g} from the surface on average, in input space, "
            f"and {self.empty_share:.0%} of the surface has no rows near it"
        )


def quality_of(surface: Surface, units: Array | float = 1.0) -> Quality:
    """`units` is the length, in the user's own units, of a unit step along each column."""
    rows = np.unique(sample(surface.X, MOST_ROWS), axis=0)
    count = int(np.clip(WORK / (rows.shape[1] * (len(surface.centres) + len(rows))), *PROBES))
    probes = sample(rows, count)
    centre, unit = np.median(rows, axis=0), spread(rows)
    tree = KDTree((rows - centre) / unit)
    scatter = thickness(tree, (probes - centre) / unit)
    tolerance = max(NOISES * (scatter or 0), LEAST_TOLERANCE)

    feet = surface.project(probes)
    far = float(np.mean(~(feet.distance / unit <= tolerance)))
    distances = np.hypot.reduce(np.abs(feet.points - probes)[feet.converged] * units, axis=1)
    mean, median = (float(f(distances)) if len(distances) else math.nan for f in (np.mean, np.median))

    points = _spread_over(surface, rows, count // 2)
    if len(points):
        slopes = surface.gradient(points) * unit
        empty = _empty_share(tree, (points - centre) / unit, slopes, tolerance)
    else:
        empty = float(far > MOST_FAR)  # too small for any line to meet, so it is where the rows put it

    found = {
        "the rows seem to lie on no hypersurface": scatter is None,
        f"the surface misses {far:.0%} of the rows": scatter is not None and far > MOST_FAR,
        f"{empty:.0%} of the surface has no rows near it": scatter is not None and empty > MOST_EMPTY,
    }
    return Quality(mean, median, far, empty, len(probes), tuple(text for text in found if found[text]))


def _spread_over(surface: Surface, rows: Array, lines: int) -> Array:
    """Points of the surface in the box round the rows, evenly by length or area, in any dimension.

    They are where random lines cross it: by Crofton's formula, a part is met in proportion to its size.
    """
    rng, room, d = np.random.default_rng(0), 0.1 * spread(rows), rows.shape[1]
    low, high = rows.min(axis=0) - room, rows.max(axis=0) + room
    directions = rng.normal(size=(lines, 1, d))
    directions /= np.linalg.norm(directions, axis=2, keepdims=True)
    along = np.linspace(-0.5, 0.5, STEPS)[:, None] * (high - low).max()
    # A line that leaves the box comes in again opposite, so that every place is as likely as any other.
    laps, within = np.divmod(rng.random((lines, 1, d)) + along * directions / (high - low), 1)
    Z = low + within * (high - low)
    f = surface(Z.reshape(-1, d)).reshape(lines, STEPS)
    crossing = (np.diff(f > 0, axis=1)) & ~np.diff(laps, axis=1).any(axis=2)
    a, b, fa, fb = Z[:, :-1][crossing], Z[:, 1:][crossing], f[:, :-1][crossing], f[:, 1:][crossing]
    for _ in range(3):  # bisection, to well within the least tolerance
        middle = (a + b) / 2
        value = surface(middle)
        first = (value > 0) != (fa > 0)
        a, fa = np.where(first[:, None], a, middle), np.where(first, fa, value)
        b, fb = np.where(first[:, None], middle, b), np.where(first, value, fb)
    return a + (b - a) * (fa / (fa - fb))[:, None]


def _empty_share(tree: KDTree, points: Array, slopes: Array, tolerance: float) -> float:
    """A row is near a point if it is as close as its own neighbours are, and in the point's tangent plane."""
    distances, nearest = tree.query(points, [1, 2, 3][: tree.n])
    rows = tree.data[nearest]
    radii = tree.query(rows[:, 0], [min(NEIGHBOURS + 1, tree.n)])[0]
    heights = np.abs(np.einsum("ikj,ij->ik", rows - points[:, None], slopes))
    level = heights <= (tolerance + distances / 4) * np.linalg.norm(slopes, axis=1, keepdims=True)
    return float(np.mean(~(level & (distances <= np.maximum(radii, LEAST_RADIUS))).any(axis=1)))
