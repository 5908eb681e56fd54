"""What is known of the rows."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree
from scipy.special import expit

from .._support import Array, Mask
from ._density import NEAREST, log_across, log_along

FARTHEST = 1e15  # in typical distances: beyond it float64 cannot tell the other rows apart


@dataclass(frozen=True, eq=False)
class RowModel:
    """A manifold, blurred by noise that may vary along it, on a uniform background. Lengths are in X's units.

    Attributes
    ----------
    rows : array of shape (m, d)
        The distinct rows in sorted order, or a sample of them. The other arrays have an entry for each.
    background : array
        The chance of being background.
    feet, tangents : arrays of shapes (m, d) and (m, k, d)
        Where the other rows place the manifold beside each row, and its orthonormal tangents there.
    noise : array
        The standard deviation in each direction across the manifold; 0 in a filled cloud.
    scores : array
        The log density of the manifold's part at each row, which was held out.
    sites : boolean array
        The rows that the manifold was fitted to: no background, and one of each clump of replicates.
    neighbours : int
        The sites in the smallest neighbourhood that shows the manifold.
    radius : array
        That neighbourhood's radius.
    filled : bool
        Whether the rows show no manifold, or none of the dimension that was asked for.
    plausible : tuple of int
        The dimensions that the rows do not rule out.
    log_background : float
        The background's log density.
    """

    rows: Array
    background: Array
    feet: Array
    tangents: Array
    noise: Array
    scores: Array
    sites: Mask
    neighbours: int
    radius: Array
    filled: bool
    plausible: tuple[int, ...]
    log_background: float

    @property
    def dimension(self) -> int:
        """That of the space itself, for a filled cloud."""
        return self.tangents.shape[1]

    @property
    def scale(self) -> float:
        """The typical radius."""
        return float(np.median(self.radius[self.sites]))

    @property
    def share(self) -> float:
        """Of the background among the rows; at least that of one row."""
        return max(float(self.background.mean()), 1 / (len(self.rows) + 1))

    def log_density(self, Z: Array) -> Array:
        """Of the manifold's part, at new rows. It is estimated from nearest neighbours."""
        (_, k, d), sites = self.tangents.shape, np.flatnonzero(self.sites)
        origin, unit = self.feet[sites[0]], self.scale
        tree, points = KDTree(scaled(self.feet[sites], origin, unit)), scaled(Z, origin, unit)
        nearest = tree.query(points)[1]
        offsets, nearest = points - tree.data[nearest], sites[nearest]
        tangents = self.tangents[nearest]
        along = np.einsum("ik,ika->ia", np.einsum("ika,ia->ik", tangents, offsets), tangents)
        # Within a radius the manifold may bend away from its tangent by a quarter of one.
        bend = np.minimum((along**2).sum(axis=1) * unit / self.radius[nearest], 1) / 4
        count = min(NEAREST, len(sites))
        reach = tree.query(points - offsets + along, [count])[0][:, 0]
        heights, noise = np.linalg.norm(offsets - along, axis=1), np.hypot(self.noise[nearest] / unit, bend)
        return log_along(reach, count, len(sites), k) + log_across(heights, noise, d - k) - d * np.log(unit)

    def background_chance(self, Z: Array) -> Array:
        """For new rows."""
        return expit(np.log(self.share / (1 - self.share)) + self.log_background - self.log_density(Z))


def scaled(X: Array, origin: Array, unit: float) -> Array:
    """In units whose squares cannot overflow, however remote a row is."""
    with np.errstate(over="ignore"):
        return np.clip((X - origin) / unit, -FARTHEST, FARTHEST)
