"""The clusters as patches of smooth sheet, which say where any row belongs."""

from typing import NamedTuple

import numpy as np

from ..._support import Array, Indices
from .._points import nearest_few
from ._cloud import Frame
from ._links import Links
from ._sheet import Sheet

NEAREST = 16  # patches that are tried for a row
FADE = 0.3  # in radii: beyond a patch's rim, so much counts like a standard deviation off the sheet
FARTHEST = 3.0  # in radii: a polynomial says nothing of points beyond


class Patch(NamedTuple):
    tile: int
    centre: Array
    radius: float
    noise: float
    sheet: Sheet

    def costs(self, Z: Array) -> Array:
        """The squared distance from each row, in standard deviations."""
        away = np.linalg.norm(Z - self.centre, axis=1)
        heights, near = away.copy(), away < FARTHEST * self.radius
        heights[near] = self.sheet.distances(Z[near])
        return (heights / self.noise) ** 2 + (np.maximum(away / self.radius - 1, 0) / FADE) ** 2


def patches_of(links: Links) -> list[Patch]:
    """One round each tile, and one across each long link."""
    tiles, patches = links.tiles, []
    noise = float(np.median(tiles.noise))
    for tile, (centre, radius) in enumerate(zip(tiles.centres, tiles.radii, strict=True)):
        patches.append(Patch(tile, centre, radius, noise, links.sheet(links.window(tile))))
    for (a, b), link in links.made.items():
        if links.lengths[a, b] > tiles.radii[[a, b]].mean():
            middle = link.sheet.onto(tiles.centres[[a, b]].mean(axis=0, keepdims=True))[0]
            patches.append(Patch(a, middle, links.lengths[a, b] / 2, noise, link.sheet))
    return patches


def closest(patches: list[Patch], Z: Array) -> tuple[Indices, Array]:
    """For each row the tile whose patch costs least, and that cost."""
    tried = nearest_few(np.array([patch.centre for patch in patches]), Z, NEAREST)
    tiles, least = np.full(len(Z), patches[0].tile), np.full(len(Z), np.inf)
    order = np.argsort(tried, axis=None, kind="stable") // tried.shape[1]
    ends = np.bincount(tried.ravel(), minlength=len(patches)).cumsum()
    for patch, rows in zip(patches, np.split(order, ends[:-1]), strict=True):
        costs = patch.costs(Z[rows])
        better = costs < least[rows]
        tiles[rows[better]], least[rows[better]] = patch.tile, costs[better]
    return tiles, least


class Atlas(NamedTuple):
    frame: Frame
    patches: list[Patch]
    labels: Indices  # of the tiles

    def __call__(self, X: Array) -> Indices:
        """The cluster on whose sheet each row lies."""
        return self.labels_in_frame(self.frame(X))

    def labels_in_frame(self, Z: Array) -> Indices:
        return self.labels[closest(self.patches, Z)[0]]

    def pruned(self, X: Array) -> "Atlas":
        """Without any cluster that wins none of the rows."""
        won = np.isin(self.labels, self(X))
        return self._replace(patches=[patch for patch in self.patches if won[patch.tile]])

    def renumbered(self, numbers: Indices) -> "Atlas":
        return self._replace(labels=numbers.take(self.labels, mode="clip"))  # clipped labels have no patch
