"""A curve as segments, or a surface as triangles."""

from dataclasses import dataclass, replace
from itertools import combinations
from os import PathLike
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array, csgraph

from .._files import write_all
from .._support import Array, Indices, Mask
from ._mesh_files import mesh_bytes


@dataclass(frozen=True, eq=False, repr=False)
class Mesh:
    """A curve in the plane or a surface in space, in the units of the data.

    Attributes
    ----------
    vertices : array of shape (v, d)
    cells : integer array of shape (m, d)
        Each row names the vertices of a segment or a triangle. Segments follow one another along
        each curve, and the triangles of a closed piece face outwards.
    names : tuple of str
        The columns of the data, if they had names.
    """

    vertices: Array
    cells: Indices
    names: tuple[str, ...] = ()

    @property
    def size(self) -> float:
        """The total length or area."""
        sides = self.vertices[self.cells[:, 1:]] - self.vertices[self.cells[:, :1]]
        spans = sides[:, 0] if self.cells.shape[1] == 2 else np.cross(sides[:, 0], sides[:, 1]) / 2
        return float(np.hypot.reduce(spans, axis=1).sum())

    @property
    def closed(self) -> bool:
        """Whether there are cells, and no curve has an end and no surface a rim."""
        return bool(len(self.cells)) and not len(self._border)

    @property
    def n_pieces(self) -> int:
        """The number of connected pieces."""
        return len(np.unique(self._pieces[self.cells]))

    def curves(self) -> list[Array]:
        """The points along each curve of a planar mesh, in order. A closed one ends where it starts."""
        if self.cells.shape[1] != 2:
            raise ValueError("only a mesh in the plane is made of curves; this one has triangles")
        following = dict(self.cells.tolist())
        starts, curves = sorted(following.keys() - following.values()), []
        for start in [*starts, *following]:
            path = [start]
            while path[-1] in following:
                path.append(following.pop(path[-1]))
            if len(path) > 1:
                curves.append(self.vertices[path])
        return curves

    def save(self, path: str | PathLike[str]) -> None:
        """Write the mesh, whole or not at all, in the format that the name ends in.

        Curves go to .csv, .svg, .ply or .obj, and surfaces to .csv, .ply, .obj or .stl.
        """
        write_all({Path(path): mesh_bytes(self, Path(path))})

    def __repr__(self) -> str:
        cells, size = ("segments", "length") if self.cells.shape[1] == 2 else ("triangles", "area")
        return (
            f"<Mesh: {len(self.cells):,} {cells} in {self.n_pieces} piece{'s' * (self.n_pieces != 1)}, "
            f"{'closed' if self.closed else 'open'}, {size} {self.size:.4g}>"
        )

    @property
    def _edges(self) -> Indices:
        """The two ends of every edge of every cell, the lesser first."""
        pairs = list(combinations(range(self.cells.shape[1]), 2))
        return np.sort(self.cells[:, pairs].reshape(-1, 2), axis=1)

    @property
    def _border(self) -> Indices:
        """The vertices at the ends of curves, or on the rims of surfaces."""
        faces = self.cells.reshape(-1, 1) if self.cells.shape[1] == 2 else self._edges
        faces, uses = np.unique(faces, axis=0, return_counts=True)
        return np.unique(faces[uses == 1])

    @property
    def _pieces(self) -> Indices:
        """The number of the connected piece that each vertex is in."""
        edges = self._edges
        graph = coo_array((np.ones(len(edges)), edges.T), shape=(len(self.vertices),) * 2)
        return csgraph.connected_components(graph, directed=False)[1]

    def _part(self, chosen: Mask | slice = slice(None)) -> "Mesh":
        """Some of the cells, with only the vertices that they use."""
        used, cells = np.unique(self.cells[chosen], return_inverse=True)
        return replace(self, vertices=self.vertices[used], cells=cells.reshape(-1, self.cells.shape[1]))

    def _facing_outwards(self) -> "Mesh":
        """Turn over each piece that encloses a negative volume: the sign of f does not tell inside."""
        piece, corners = self._pieces[self.cells[:, 0]], self.vertices[self.cells]
        _, first, piece = np.unique(piece, return_index=True, return_inverse=True)
        volumes = np.bincount(piece, np.linalg.det(corners - corners[first[piece], :1]))
        return replace(self, cells=np.where(volumes[piece, None] < 0, self.cells[:, ::-1], self.cells))
