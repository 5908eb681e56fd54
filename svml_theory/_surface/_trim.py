"""Cut a mesh back to the data, without opening holes between neighbouring rows.

This is a morphological closing along the mesh. Each row that lies on it marks the nearest vertex, its foot.
What is beyond the reach of every foot is void. The void then grows back until it touches feet, so an open
curve ends at its last row however long the reach is, and a gap that held no void stays bridged.
"""

import numpy as np
from scipy.sparse import coo_array, csgraph
from scipy.spatial import KDTree

from .._support import Array, Indices, Mask
from ._footprint import Footprint, neighbourhoods
from ._mesh import Mesh

# In radii of the footprint. In a random sample, a gap with no row this near is less likely than 1 in 100.
REACH = {2: 1.1, 3: 1.4}
RIM = {2: 0.05, 3: 0.2}  # in radii: how far a shape is expected to go on past its outermost rows
NOISE = 6.0  # times the median distance from the mesh is four standard deviations
LEAST_ROWS = 4  # for a piece to count as more than the chance meeting of strays and a branch


def trimmed(mesh: Mesh, footprint: Footprint, step: float, reach: float) -> Mesh:
    """The part of the mesh that has rows on it. `step` is the size of its cells."""
    if not len(mesh.cells):
        return mesh
    d, count = mesh.vertices.shape[1], len(mesh.vertices)
    vertices = KDTree(mesh.vertices)
    on = _lying_on(vertices.query(footprint.rows)[0] - step, footprint)
    if not on.any():
        return mesh._part(slice(0))
    footprint = Footprint.of(footprint.rows[on])
    feet, radii = vertices.query(footprint.rows)[1], footprint.radii

    paths = _Paths(mesh)
    to_foot = paths.least(feet, np.zeros(len(feet)))
    # Across a gap the two distances add up to its length, so the side with the sparser rows judges it.
    beyond = to_foot + paths.least(feet, -2 * np.maximum(reach * REACH[d] * radii, 2 * step)) > 0
    beyond[mesh._border] = True  # the grid ended here, not the surface
    void = np.flatnonzero(beyond & np.isfinite(to_foot))
    rim = RIM[d] * footprint.radii[KDTree(footprint.rows).query(mesh.vertices[void])[1]]
    kept = np.isfinite(to_foot) & (paths.least(void, rim - to_foot[void]) >= 0)

    cells = kept[mesh.cells].all(axis=1)
    piece = Mesh(mesh.vertices, mesh.cells[cells])._pieces
    rows_on = np.bincount(piece[feet], minlength=count)
    enough: Mask = rows_on[piece[mesh.cells[:, 0]]] >= min(LEAST_ROWS, len(feet))
    return mesh._part(cells & enough)


def _lying_on(heights: Array, footprint: Footprint) -> Mask:
    """The rows near the mesh, but for those whose neighbours are not: strays that a branch met by chance."""
    tolerance = max(NOISE * np.median(heights), np.median(footprint.radii) / 2)
    near = heights <= np.minimum(tolerance, footprint.radii)
    return near & (near[neighbourhoods(footprint.rows, 6)[1]].mean(axis=1) > 0.6)


class _Paths:
    """Distances along a mesh."""

    def __init__(self, mesh: Mesh) -> None:
        self.count, self.ends = len(mesh.vertices), np.unique(mesh._edges, axis=0)
        self.lengths = np.linalg.norm(np.subtract(*mesh.vertices[self.ends.T]), axis=1)

    def least(self, sources: Indices, offsets: Array) -> Array:
        """At each vertex, the least of offset + distance from a source; infinity if none is connected."""
        start, lowest = np.full(self.count, np.inf), offsets.min(initial=0)
        np.minimum.at(start, sources, offsets - lowest)
        sources = np.unique(sources)
        # One more vertex, joined to each source by its offset, makes it a single search.
        ends = np.vstack([self.ends, self.ends[:, ::-1], np.c_[np.full(len(sources), self.count), sources]])
        lengths = np.concatenate([self.lengths, self.lengths, start[sources]])
        graph = coo_array((lengths, ends.T.astype(np.int32)), shape=(self.count + 1,) * 2)
        return csgraph.dijkstra(graph.tocsr(), indices=self.count)[:-1] + lowest
