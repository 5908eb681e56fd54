"""How well a surface follows its rows. A certificate cannot say: it judges the solver, not the model."""

import math
from dataclasses import dataclass

import numpy as np

from .._support import Array, sample
from ._inspection import Inspection
from ._surface import Surface

PROJECTED_ROWS = 2000  # give the mean distance to about 2%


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
        NaN if no part of it was found there.
    problems : tuple of str
        Why the fit is poor; empty if it is not.
    """

    mean_distance: float
    median_distance: float
    far_share: float
    empty_share: float
    problems: tuple[str, ...]

    @property
    def poor(self) -> bool:
        """Whether the surface should not be trusted to describe the data."""
        return bool(self.problems)

    def __str__(self) -> str:
        verdict = f"poor fit ({'; '.join(self.problems)})" if self.poor else "the surface follows the rows"
        return (
            f"{verdict}: the rows lie {self.mean_distance:.3g} from the surface on average, in input space, "
            f"and {self.empty_share:.0%} of the surface has no rows near it"
        )


def quality_of(surface: Surface, inspection: Inspection, units: Array | float = 1.0) -> Quality:
    """`units` is the length, in the user's own units, of a unit step along each column."""
    rows = sample(surface.X, PROJECTED_ROWS)
    feet = surface.project(rows)
    distances = np.hypot.reduce(np.abs(feet.points - rows)[feet.converged] * units, axis=1)
    mean, median = (float(f(distances)) if len(distances) else math.nan for f in (np.mean, np.median))
    return Quality(mean, median, *inspection)
