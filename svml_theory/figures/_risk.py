"""What is promised for unseen points, and what is true."""

import numpy as np

from .._bounds import bounds
from .._kernels import RBF
from .._problem import Instance
from .._solver import solve
from .._support import synthetic
from ._look import colour, ink
from ._page import Page

SIZES = (50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000)
UNSEEN = 200_000  # they give the least of the true risks to about 5%


def risk_against_n() -> Page:
    """One fit for each n, at the settings of Figure 1b."""
    unseen, rows = synthetic.lissajous(UNSEEN, seed=0), []
    for n in SIZES:
        X = synthetic.lissajous(n, seed=n)
        solution = solve(Instance(X, X[0], t=0.01, C=1e5, kernel=RBF(0.8)))
        found, truth = bounds(solution), np.mean(np.abs(solution.surface(unseen)) > abs(solution.epsilon))
        assert found.risk
        rows.append((found.radius_margin / found.copies, found.risk.low, found.risk.high, truth))
    theirs, low, high, truth = np.array(rows).T

    page = Page.of(1)
    (ax,) = page.axes
    ax.axhline(1, color=ink(0.5), linewidth=0.6)
    ax.plot(SIZES, theirs, "s--", color=colour(1), ms=3, label="radius–margin bound")
    ax.fill_between(SIZES, low, high, color=colour(0), alpha=0.3, linewidth=0, label="our 95% interval")
    ax.plot(SIZES, truth, "o-", color=ink(), ms=2.5, label="true risk")
    ax.set(xscale="log", yscale="log", xlabel="rows, n", ylabel="chance outside the tube", box_aspect=0.55)
    ax.set_title("A Lissajous curve, at the settings of Figure 1b")
    return page.finish()
