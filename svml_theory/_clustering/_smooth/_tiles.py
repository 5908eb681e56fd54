"""Cut the points into small tiles, each of which lies on one sheet even where sheets cross."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.spatial.distance import cdist

from ..._support import Array, Indices
from .._points import TIE
from ._sheet import Sheet, fit_sheet

HEIGHT = 2.0  # a step off the tangent plane counts as one so many times as long
TURN = 2.5  # and a right angle between tangents as a step of so many radii
SMALLEST = 0.3  # of the neighbourhood's count; fewer points can share a wrong normal by chance
THICKEST = 4.0  # times the usual noise; a thicker tile is made of outliers
FINEST = 0.01  # in radii: the least noise that is assumed


class Tiles(NamedTuple):
    points: Array
    members: list[Indices]
    centres: Array
    tangents: Array
    radii: Array  # of the neighbourhood round each tile's seed
    noise: Array
    crowding: Array  # how far the points round a tile lie off its sheet, in radii
    apart: Array  # between each two tiles, by place and direction, in radii
    cosines: Array  # of the angle between each two tiles

    def sheet(self, tiles: Sequence[int]) -> Sheet:
        rows = [self.members[tile] for tile in tiles]
        owners = np.repeat(tiles, [len(some) for some in rows])
        return fit_sheet(self.points[np.concatenate(rows)], self.tangents[owners], self.noise[owners])


class Tiler:
    """Distances between points that also count heights over their tangent planes, and the angle of those."""

    def __init__(self, points: Array, tangents: Array, radius: float) -> None:
        self.points, self.tangents, self.radius = points, tangents, radius
        self.plain = cdist(points, points)
        heights, overlap = self.plain**2, np.zeros_like(self.plain)
        for axis in tangents.transpose(1, 0, 2):
            heights -= (axis @ points.T - (axis * points).sum(axis=1, keepdims=True)) ** 2
            for other in tangents.transpose(1, 0, 2):
                overlap += (axis @ other.T) ** 2
        self.sines = np.clip(tangents.shape[1] - overlap, 0, 1)  # squared, like the heights
        heights = np.maximum(heights + heights.T, 0) / 2
        self.lifted = np.sqrt(self.plain**2 + HEIGHT**2 * heights + (TURN * radius) ** 2 * self.sines)

    def tiles(self, count: int, rng: Generator) -> Tiles:
        """A tile holds somewhat fewer than `count` points. Some points are left out."""
        radii = np.partition(self.plain, count, axis=1)[:, count]
        seeds = self._seeds(count, radii, rng)
        owners = (self.lifted[seeds] * (1 + TIE * np.arange(len(seeds))[:, None])).argmin(axis=0)
        sizes = np.bincount(owners, minlength=len(seeds))
        large = np.flatnonzero(sizes >= min(max(SMALLEST * count, self.tangents.shape[1] + 3), sizes.max()))
        members = [np.flatnonzero(owners == tile) for tile in large]

        usual = FINEST * self.radius
        for _ in range(2):  # the degree of a tile's sheet depends on the noise
            noise = np.array([self._scatter(rows, usual) for rows in members])
            usual = max(float(np.median(noise)), FINEST * self.radius)
        thin = np.flatnonzero(noise <= THICKEST * usual)
        seeds, members = seeds[large[thin]], [members[tile] for tile in thin]
        pairs = np.ix_(seeds, seeds)
        return Tiles(
            self.points,
            members,
            centres=np.array([self.points[rows].mean(axis=0) for rows in members]),
            tangents=self.tangents[seeds],
            radii=radii[seeds],
            noise=np.maximum(noise[thin], usual),
            crowding=self._crowding(seeds, np.maximum(radii[seeds], np.median(radii))),
            apart=self.lifted[pairs] / np.median(radii),
            cosines=np.sqrt(1 - self.sines[pairs]),
        )

    def _seeds(self, count: int, radii: Array, rng: Generator) -> Indices:
        """Points that are not among one another's neighbours, taken first where the tangents agree best."""
        reach = np.partition(self.lifted, count, axis=1)[:, count]
        seeds, free = [], np.ones(len(radii), dtype=bool)
        for point in np.argsort(reach / radii + 0.2 * rng.random(len(radii))):
            if free[point]:
                seeds.append(point)
                free[self.lifted[point] <= min(reach[point], 1.5 * radii[point]) * (1 + TIE)] = False
        return np.array(seeds)

    def _scatter(self, rows: Indices, noise: float) -> float:
        sheet = fit_sheet(self.points[rows], self.tangents[rows], np.full(len(rows), noise))
        return noise * max(sheet.misfit, 0) ** 0.5

    def _crowding(self, seeds: Indices, radii: Array) -> Array:
        plain = self.plain[seeds]
        around = plain <= 2 ** (1 / self.tangents.shape[1]) * radii[:, None] * (1 + TIE)
        return np.mean(self.lifted[seeds] - plain, axis=1, where=around) / radii
