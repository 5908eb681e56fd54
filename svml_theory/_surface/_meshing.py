"""From f and the rows that it was fitted to, to a mesh."""

from collections.abc import Callable

import numpy as np
from scipy.spatial import KDTree

from .._support import Array, Mask, sample, spread, valid
from ._footprint import Footprint
from ._level_set import Grid
from ._mesh import Mesh
from ._mesh_files import require_two_or_three
from ._trim import REACH, trimmed

MOST_ROWS = 10_000  # their gaps are already about as small as the cells
SEEDS = 2000  # rows whose cells are tried first, so that small pieces are found
MARGIN = 0.4  # of the spread, round the data's box
CELLS_A_DETAIL = {2: 8, 3: 4}  # a detail is the kernel's width or the footprint's radius, whichever is less
USUAL_RESOLUTION = {2: (400, 1500), 3: (64, 160)}
MOST_RESOLUTION = {2: 4000, 3: 250}  # the grid then takes up to half a gigabyte


def mesh_of(
    f: Callable[[Array], Array],
    X: Array,
    width: float | None,
    trim: bool,
    resolution: int | None,
    reach: float,
) -> Mesh:
    """f = 0 near the rows of X, or all of it in the box round them. `width` is the kernel's."""
    d = X.shape[1]
    check_mesh_options(d, resolution, reach)
    rows = np.unique(sample(X, MOST_ROWS), axis=0)
    centre, unit = np.median(rows, axis=0), spread(rows)
    footprint = Footprint.of((rows - centre) / unit)  # so that no square overflows, in any units
    rows = footprint.rows

    margin = MARGIN * spread(rows)
    low, high = rows.min(axis=0) - margin, rows.max(axis=0) + margin
    side = float(np.ptp(rows, axis=0).max()) or margin
    if resolution is None:
        detail = min(np.median(footprint.radii), width / unit if width else np.inf)
        resolution = int(np.clip(CELLS_A_DETAIL[d] * side / detail, *USUAL_RESOLUTION[d]))
    step = side / resolution

    tree, band = KDTree(rows), (1 + reach * REACH[d]) * footprint.radii.max() + 3 * step

    def wanted(Z: Array) -> Mask:
        return tree.query(Z, distance_upper_bound=band)[0] < band if trim else np.ones(len(Z), dtype=bool)

    grid = Grid(lambda Z: f(centre + unit * Z), low, high, step, wanted)
    mesh = Mesh(*grid.level_set(sample(rows, SEEDS)))._part()
    if trim:
        mesh = trimmed(mesh, footprint, step, reach)
    if d == 3:
        mesh = mesh._facing_outwards()
    return Mesh(centre + unit * mesh.vertices, mesh.cells)


def check_mesh_options(columns: int, resolution: int | None, reach: float) -> None:
    require_two_or_three(columns)
    valid.positive("reach", reach)
    if resolution is not None and valid.count("resolution", resolution) > (most := MOST_RESOLUTION[columns]):
        raise ValueError(f"resolution must be at most {most} for {columns} columns, not {resolution}")
