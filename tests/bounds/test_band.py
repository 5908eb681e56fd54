import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from svml_theory import OCSVM, RBF, SVML, AutoSVML, KPCASurface, Linear, Standardized, Surface, band
from svml_theory._bounds import rank_for
from svml_theory._support.synthetic import circle

pytestmark = pytest.mark.filterwarnings("ignore::svml_theory.PoorFitWarning")
X, UNSEEN = circle(150), circle(200, seed=1)
AXIS = Surface(Linear(), [[0, 1]], [1], 0)  # y = 0


@pytest.mark.parametrize(
    ("rows", "coverage", "confidence"), [(59, 0.95, 0.95), (500, 0.9, 0.99), (7, 0.5, 0.6)]
)
def test_the_rank_is_the_least_that_has_the_confidence(rows, coverage, confidence):
    rank = rank_for(rows, coverage, confidence)
    assert binom.cdf(rank - 2, rows, coverage) < confidence <= binom.cdf(rank - 1, rows, coverage)


def test_the_radius_is_that_distance():
    heights = np.random.default_rng(0).permutation(100) + 1.0
    near = band(AXIS, np.c_[np.arange(100), heights * (-1) ** np.arange(100)], coverage=0.9)
    assert near.radius == pytest.approx(96)  # Wilks's tables: the fifth largest of 100
    assert near.contains([[3, 95.5], [3, -96.5]]).tolist() == [True, False]


@pytest.mark.parametrize("model", [SVML(shift=[0, 0]), AutoSVML(), OCSVM(), KPCASurface()], ids=repr)
def test_every_estimator_gets_a_band_that_covers(model):
    near = band(model.fit(X), UNSEEN, coverage=0.8, confidence=0.999)
    assert 0.8 <= near.contains(circle(1000, seed=2)).mean() < 0.97  # Beta(178, 23), to within 1e-3


def test_a_solution_a_frame_and_a_standardised_model():
    model, frames = SVML(shift=[0, 0]).fit(X), [pd.DataFrame(rows, columns=[*"xy"]) for rows in (X, UNSEEN)]
    radius = pytest.approx(band(model, UNSEEN).radius, rel=1e-4)  # where the projection stops
    assert band(model.solution_, UNSEEN).radius == radius
    assert band(SVML(shift=[0, 0]).fit(frames[0]), frames[1]).radius == radius
    assert band(Standardized(model, [5, 5], [100, 100]), 100 * UNSEEN + 5).radius / 100 == radius


def test_a_row_whose_projection_fails_is_far():
    near = band(Surface(RBF(1), [[0, 0]], [1], 1), UNSEEN)  # f is never 0
    assert near.radius == np.inf and "could not be projected" in str(near)


def test_too_few_rows_are_told_how_many_are_needed():
    with pytest.raises(ValueError, match="at least 59 unseen rows, but there are 58"):
        band(AXIS, UNSEEN[:58])
    with pytest.raises(ValueError, match="at least 299 "):
        band(AXIS, UNSEEN, coverage=0.99)


def test_training_rows_are_refused_but_rounded_ones_may_repeat():
    with pytest.raises(ValueError, match="40 of these 240 are training rows"):
        band(SVML().fit(X), np.r_[UNSEEN, X[:40]])
    assert band(SVML().fit(circle(600).round(1)), UNSEEN.round(1)).radius < 1
