"""Whether a surface follows its rows, at a cost of a few thousand values of f whatever their number."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from .._support import Array, background, sample, spread
from ._footprint import LEAST_RADIUS, NEIGHBOURS, STRAY
from ._surface import Surface
from ._thickness import scales, thickness

MOST_ROWS = 2000  # stand for the data
PROBES = (30, 400)  # the least and most of them that are tested; 400 give a share to about 0.02
WORK = 2 * 10**7  # probes · columns · (kernel terms + rows), which decides between those
REMOTE = 5.0  # times as far from the middle as nine rows in ten
STEPS = 32  # along each random line
# A row is far beyond this many of the rows' thicknesses, but never within LEAST_TOLERANCE of the spread.
THICKNESSES, LEAST_TOLERANCE = 3.0, 0.02
BLIND_TOLERANCE = 0.15  # of the spread, where the rows are too few to show their thickness
CONSTANT = 1e-9  # of the intercept: f varies by less only through the solver's error
MOST_FAR = 0.18  # leaves room for a tenth of strays, and for corners
MOST_EMPTY = 2 / 3  # f = 0 must go on past an open shape, often for as long again


class Inspection(NamedTuple):
    far_share: float
    empty_share: float
    problems: tuple[str, ...]


def inspect(surface: Surface) -> Inspection:
    rows = np.unique(sample(surface.X, MOST_ROWS), axis=0)
    core = _core(rows)
    (n, d), centre, unit = rows.shape, np.median(rows, axis=0), spread(core)
    count = int(np.clip(WORK / (d * (len(surface.centres) + n)), *PROBES))
    tree = KDTree((rows - centre) / unit)
    scatter, blind = thickness(tree, sample(tree.data, max(count // 3, PROBES[0]))), not scales(n, d)
    tolerance = BLIND_TOLERANCE if blind else max(THICKNESSES * (scatter or 0), LEAST_TOLERANCE)

    far = _far_share(surface, sample(rows, count), tolerance * unit, unit)
    points = _spread_over(surface, core, count // 2)
    if len(points):
        empty = _empty_share(tree, (points - centre) / unit, _normals(surface, points, unit), tolerance)
    else:
        empty = float("nan")

    problems = []
    anywhere = np.vstack([sample(core, PROBES[0]), background(core, PROBES[0])])
    if np.ptp(surface(anywhere)) <= CONSTANT * abs(surface.intercept):
        problems.append("f is constant, so it defines no surface")
    elif blind and d > 3:
        problems.append(f"{n} rows cannot show a hypersurface in {d} dimensions")
    elif scatter is None and not blind:
        problems.append("the rows seem to lie on no hypersurface")
    else:
        if far > MOST_FAR:
            problems.append(f"the surface misses {far:.0%} of the rows")
        if empty > MOST_EMPTY and d <= 3:  # in more dimensions, most of any box is far from the rows
            problems.append(f"{empty:.0%} of the surface has no rows near it")
    return Inspection(far, empty, tuple(problems))


def _core(rows: Array) -> Array:
    """Without the few that are so far out, such as a mistyped one, that they would set every scale."""
    distances = np.abs(rows - np.median(rows, axis=0)).max(axis=1)
    return rows[distances <= REMOTE * np.quantile(distances, 0.9)]


def _normals(surface: Surface, Z: Array, unit: float) -> Array:
    """Zero where f has no slope."""
    slopes = surface.gradient(Z) * unit
    sizes = np.linalg.norm(slopes, axis=1, keepdims=True)
    return np.divide(slopes, sizes, out=np.zeros_like(slopes), where=sizes > 0)


def _far_share(surface: Surface, probes: Array, tolerance: float, unit: float) -> float:
    """The share of the probes for which f keeps its sign along the normal, within the tolerance."""
    normals = _normals(surface, probes, unit)
    steps = np.linspace(-tolerance, tolerance, 7)
    f = np.array([surface(probes + step * normals) for step in steps])
    # A single shift often folds the surface into two sheets so close that both fit between two steps.
    least = probes + steps[1 + np.abs(f[1:-1]).argmin(axis=0), None] * normals
    f = np.vstack([f, *(surface(least + step * normals) for step in steps / 4)])
    return float(np.mean((f > 0).all(axis=0) | (f <= 0).all(axis=0)))


def _spread_over(surface: Surface, rows: Array, lines: int) -> Array:
    """Points of the surface in the box round the rows, evenly by length or area, in any dimension.

    They are where random lines cross it: by Crofton's formula, a part is met in proportion to its size.
    """
    rng, room, d = np.random.default_rng(0), 0.1 * spread(rows), rows.shape[1]
    low, sides = rows.min(axis=0) - room, np.ptp(rows, axis=0) + 2 * room
    directions = rng.normal(size=(lines, 1, d))
    directions /= np.linalg.norm(directions, axis=2, keepdims=True)
    along = np.linspace(-0.5, 0.5, STEPS)[:, None] * sides.max()
    # A line that leaves the box comes in again opposite, so that every place is as likely as any other.
    laps, within = np.divmod(rng.random((lines, 1, d)) + along * directions / sides, 1)
    Z = low + within * sides
    positive = surface(Z.reshape(-1, d)).reshape(lines, STEPS) > 0
    crossing = np.diff(positive, axis=1) & ~np.diff(laps, axis=1).any(axis=2)
    start, end, sign = Z[:, :-1][crossing], Z[:, 1:][crossing], positive[:, :-1][crossing]
    for _ in range(5):  # bisection, to well within the least tolerance
        middle = (start + end) / 2
        beyond = ((surface(middle) > 0) != sign)[:, None]
        start, end = np.where(beyond, start, middle), np.where(beyond, middle, end)
    return (start + end) / 2


def _empty_share(tree: KDTree, points: Array, normals: Array, tolerance: float) -> float:
    """A row is near a point if it is as close as its own neighbours are, and near the tangent plane."""
    distances, nearest = tree.query(points, [1, 2, 3][: tree.n])
    rows = tree.data[nearest]
    kth = [min(NEIGHBOURS + 1, tree.n)]
    usual = np.median(tree.query(sample(tree.data, PROBES[0]), kth)[0])
    radii = np.minimum(tree.query(rows[:, 0], kth)[0], STRAY * usual)  # a stray's neighbours are far away
    heights = np.abs(np.einsum("ikj,ij->ik", rows - points[:, None], normals))
    level = heights <= tolerance + distances / 4  # the surface may bend away by about 30°
    return float(np.mean(~(level & (distances <= np.maximum(radii, LEAST_RADIUS))).any(axis=1)))
