"""The level set f = 0 on a grid, found by following it from cell to cell.

f is evaluated only at the corners of the cells that the level set crosses. In space those are about one
node in 25, and a surface with thousands of kernel terms could not afford the rest.
"""

import math
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._support import Array, Indices, Mask

SURVEY_NODES = 20_000  # in the coarse grid that looks for branches which pass through no seed


class Grid:
    """Cubic cells that fill a box, and the values of f found so far. A cell is named by its least corner."""

    def __init__(
        self,
        f: Callable[[Array], Array],
        low: Array,
        high: Array,
        step: float,
        wanted: Callable[[Array], Mask],
    ) -> None:
        self.f, self.step, self.wanted = f, step, wanted
        self.values = np.full(np.ceil((high - low) / step).astype(int) + 1, np.nan)
        self.origin = (low + high - step * (np.array(self.values.shape) - 1)) / 2
        self.visited = np.zeros(self.values.shape, dtype=bool)
        self.corners = np.array(list(product((0, 1), repeat=len(low))))

    def level_set(self, seeds: Array) -> tuple[Array, Indices]:
        """The vertices, and the segments or triangles, of f = 0 where it is wanted."""
        cells = np.vstack([((seeds - self.origin) // self.step).astype(np.intp), self._survey()])
        while len(cells := self._unvisited(cells)):
            cells = self._across_cut_faces(cells)
        if not (self.values > 0).any() or not (self.values < 0).any():
            return np.empty((0, self.values.ndim)), np.empty((0, self.values.ndim), dtype=np.intp)
        vertices, cells = self._segments() if self.values.ndim == 2 else self._triangles()
        return self._place(vertices), cells

    def _place(self, nodes: NDArray[Any]) -> Array:
        return self.origin + self.step * nodes

    def _signs(self, nodes: Indices) -> Array:
        flat = np.ravel_multi_index(tuple(np.moveaxis(nodes, -1, 0)), self.values.shape)
        new = np.unique(flat[np.isnan(self.values.flat[flat])])
        if len(new):
            values = self.f(self._place(np.column_stack(np.unravel_index(new, self.values.shape))))
            self.values.flat[new] = np.where(values == 0, np.finfo(float).tiny, values)
        return np.sign(self.values.flat[flat])

    def _survey(self) -> Indices:
        """The cells along each edge of a coarse grid whose ends differ in sign."""
        d = self.values.ndim
        stride = math.ceil((self.values.size / SURVEY_NODES) ** (1 / d))
        nodes = np.moveaxis(np.mgrid[tuple(slice(0, side, stride) for side in self.values.shape)], 0, -1)
        wanted = self.wanted(self._place(nodes.reshape(-1, d))).reshape(nodes.shape[:-1])
        signs = np.full(wanted.shape, np.nan)
        signs[wanted] = self._signs(nodes[wanted])
        cells = []
        for axis, direction in enumerate(np.eye(d, dtype=np.intp)):
            starts = stride * np.argwhere(np.abs(np.diff(signs, axis=axis)) == 2)
            cells += [starts + k * direction for k in range(stride)]
        return np.vstack(cells)

    def _unvisited(self, cells: Indices) -> Indices:
        """Visit those of the cells that are new, inside the box and wanted."""
        shape = self.values.shape
        inside = ((cells >= 0) & (cells < np.array(shape) - 1)).all(axis=1)
        flat = np.unique(np.ravel_multi_index(tuple(cells[inside].T), shape))
        cells = np.column_stack(np.unravel_index(flat[~self.visited.flat[flat]], shape))
        cells = cells[self.wanted(self._place(cells + 0.5))]
        self.visited[tuple(cells.T)] = True
        return cells

    def _across_cut_faces(self, cells: Indices) -> Indices:
        """The neighbours into which the level set goes on."""
        signs, neighbours = self._signs(cells[:, None] + self.corners), []
        for axis, direction in enumerate(np.eye(self.values.ndim, dtype=np.intp)):
            for side in (0, 1):
                cut = np.ptp(signs[:, self.corners[:, axis] == side], axis=1) > 0
                neighbours.append(cells[cut] + (2 * side - 1) * direction)
        return np.vstack(neighbours)

    def _segments(self) -> tuple[Array, Indices]:
        from contourpy import contour_generator

        values = np.ma.masked_invalid(self.values.T)
        lines = contour_generator(z=values, corner_mask=False, line_type="Separate").lines(0)
        vertices, segments, count = [np.empty((0, 2))], [np.empty((0, 2), dtype=np.intp)], 0
        for line in map(np.asarray, lines):
            vertices.append(line[:-1] if np.array_equal(line[0], line[-1]) else line)  # closed, or open
            path = count + np.arange(len(line)) % len(vertices[-1])
            segments.append(np.c_[path[:-1], path[1:]])
            count += len(vertices[-1])
        return np.vstack(vertices), np.vstack(segments)

    def _triangles(self) -> tuple[Array, Indices]:
        from skimage.measure import marching_cubes

        # It works in float32, so bring f to a size near 1, and keep the sign of what would round to 0.
        known = ~np.isnan(self.values)
        sizes = np.abs(self.values[known])
        volume = np.ones(self.values.shape, dtype=np.float32)
        volume[known] = np.sign(self.values[known]) * np.clip(sizes / np.median(sizes), 1e-4, 1e30)
        vertices, triangles, *_ = marching_cubes(volume, 0)
        vertices = vertices.astype(float)
        home = vertices[triangles].mean(axis=1).astype(np.intp)
        return vertices, triangles[self.visited[tuple(home.T)]].astype(np.intp)  # the rest touch unknowns
