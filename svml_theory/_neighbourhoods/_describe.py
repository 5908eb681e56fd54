"""From rows to their model: set the background aside, choose the manifold, and join its pieces."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from .._support import Array, Mask, sample
from ._choice import Choice, choose, is_flat
from ._density import NEAREST, background_chances, log_uniform, significant
from ._model import RowModel, scaled
from ._pieces import FEWEST, gaps, pieces, thinned

ROUNDS, SETTLED = 4, 0.02  # the manifold is chosen again until fewer rows than this share change sides
OCCAM = 0.35  # off the log density of a cloud, which can describe background as well as a uniform does
MANY = 5  # pieces. A quadric passes through any three, so fewer are little evidence of what joins them.
NO_DATA = 3  # times the range of a column: a repeated value this far outside it is a code, such as −9999


def describe(X: Array, dimension: int | None = None, most: int = 4000) -> RowModel:
    """The model of at most so many of X's distinct rows. Their order, units and origin decide nothing."""
    rows = sample(np.unique(X, axis=0), most)
    d, coded = rows.shape[1], no_data(rows)
    origin = np.quantile(rows[~coded], 0.5, axis=0, method="lower")
    unit = float(np.quantile(np.abs(rows[~coded] / 2 - origin / 2).max(axis=1), 0.5, method="higher")) or 1.0
    Y = scaled(rows, origin, unit)

    uniform = log_uniform(Y[~coded])
    choice, background = _without_background(Y, ~coded, uniform)
    choice = _joined(Y, choice)
    if dimension and dimension != choice.dimension:
        choice = replace(choose(Y, background < 0.5, dimension), plausible=choice.plausible)

    sheet, sites = choice.sheet, choice.sites
    radius = KDTree(Y[sites]).query(Y, [min(choice.neighbours + 1, sites.sum())])[0][:, 0]
    return RowModel(
        rows,
        background,
        origin + unit * sheet.feet,
        sheet.tangents,
        unit * sheet.noise,
        sheet.scores - d * np.log(unit),
        sites,
        choice.neighbours,
        unit * np.where(radius > 0, radius, 1),
        choice.filled,
        choice.plausible,
        uniform - d * np.log(unit),
    )


def no_data(rows: Array) -> Mask:
    """Rows with a code for a missing value. Many of them form a plane, which no density tells from data."""
    coded = np.zeros(len(rows), dtype=bool)
    for column in (*rows.T, *-rows.T):
        values = np.unique(column / 8)  # so that no difference overflows
        if len(values) > FEWEST and values[1] - values[0] > NO_DATA * (values[-1] - values[1]):
            coded |= column == column.min()
    return coded & ~coded.all()


def _without_background(Y: Array, valid: Mask, uniform: float) -> tuple[Choice, Array]:
    first = choice = choose(Y, valid)
    for left in reversed(range(ROUNDS)):
        sites = np.flatnonzero(choice.sites)
        gains = np.logaddexp(choice.sheet.scores[valid] - uniform, 0) - np.log(2)  # of half and half
        if len(sites) < 2 * FEWEST or not significant(gains):
            return first, 1.0 - valid  # too few rows to tell, or all of them could be background
        nearest = sites[KDTree(Y[sites]).query(Y[valid], range(2, NEAREST + 2))[1]]
        background = np.ones(len(Y))
        background[valid] = background_chances(
            choice.sheet.scores[valid] - OCCAM * choice.filled,
            choice.sites[valid],
            (np.cumsum(valid) - 1)[nearest],
            uniform,
        )
        kept = background < 0.5
        if kept.sum() < 2 * FEWEST:
            return first, 1.0 - valid
        if not left or np.mean(kept != choice.sites) < SETTLED:
            break
        choice = choose(Y, kept)
    return replace(choice, sites=choice.sites & kept), background


def _joined(Y: Array, fine: Choice) -> Choice:
    """The manifold through many pieces that lie side by side, as scan lines and replicates do.

    Each of their rows has a twin, which flatters the pieces. So all but one row of each clump are held out.
    """
    rows = np.flatnonzero(fine.sites)
    labels = pieces(KDTree(Y[rows]))
    large = np.bincount(labels)[labels] >= FEWEST / 2
    rows, labels = rows[large], labels[large]
    if len(np.unique(labels)) < MANY:
        return fine
    ends, steps = gaps(Y[rows], labels)
    scatter = (
        2 * (Y.shape[1] - fine.dimension) * fine.sheet.noise[rows[ends]] ** 2
    )  # of a step, by noise alone
    apart = fine.filled | ~_runs_along(
        fine, rows[ends], steps, 4 * scatter
    )  # the others are gaps in the sampling
    if apart.sum() < MANY:
        return fine
    ends, steps = rows[ends[apart]], steps[apart]
    coarse = choose(Y, thinned(Y, fine.sites, 0.8 * np.median(np.linalg.norm(steps, axis=1))))
    if coarse.filled or _runs_along(coarse, ends, steps).mean() < 0.5:
        return fine
    if fine.filled:
        return coarse
    if coarse.dimension <= fine.dimension:  # letters along a line have shapes of their own; replicates none
        residuals = np.vstack([_off_a_flat(Y[rows[labels == one]], fine.dimension) for one in set(labels)])
        if not is_flat(residuals, fine.sheet.noise[rows], fine.dimension):
            return fine
    return replace(coarse, plausible=tuple(sorted({*coarse.plausible, fine.dimension})))


def _runs_along(choice: Choice, rows: Array, steps: Array, slack: Array | float = 0.0) -> Mask:
    along = (np.einsum("ika,ia->ik", choice.sheet.tangents[rows], steps) ** 2).sum(axis=1)
    return (steps**2).sum(axis=1) - along <= along / 3 + slack  # within 30°


def _off_a_flat(points: Array, k: int) -> Array:
    offsets = points - points.mean(axis=0)
    axes = np.linalg.svd(offsets, full_matrices=False)[2][:k]
    return offsets - offsets @ axes.T @ axes
