"""Strays decide no cluster, and get the label −1 on request."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from svml_theory import SVMLC

RNG = np.random.default_rng(0)
BLOBS, HALVES = RNG.normal(np.repeat([[0, 0], [10, 0]], 100, axis=0)), np.repeat([0, 1], 100)
# Two square sheets in four columns, and 40% of the rows uniform round them.
SHEETS = np.vstack(
    [
        RNG.normal(np.tile(RNG.uniform(0, 0.3, (75, 2)), 2) + corner, 0.003)
        for corner in (0.1, [0.6, 0.2, 0.3, 0.6])
    ]
    + [RNG.uniform(size=(100, 4))]
)
TRUTH = np.repeat([0, 1, -1], [75, 75, 100])


@pytest.mark.parametrize("far", [1e9, 1e160])
@pytest.mark.parametrize("max_samples", [2000, 120])
def test_a_remote_row_changes_nothing(far, max_samples):
    X = np.vstack([BLOBS, [far, 0]])
    labels = SVMLC(max_samples=max_samples).fit_predict(X)
    assert adjusted_rand_score(HALVES, labels[:-1]) == 1 and labels[-1] in (0, 1)
    assert SVMLC(noise=True, max_samples=max_samples).fit_predict(X)[-1] == -1


@pytest.mark.parametrize("rule", ["cut", "smooth"])
def test_sheets_among_strays(rule):
    model = SVMLC(rule=rule, noise=True).fit(SHEETS)
    assert model.n_clusters_ == 2
    assert adjusted_rand_score(TRUTH, model.labels_) > 0.9  # a few strays lie on the sheets
    assert np.array_equal(model.predict(SHEETS), model.labels_)
    assert model.predict([[0.25] * 4, [0.9, 0.9, 0.1, 0.1]]).tolist() == [model.labels_[0], -1]


def test_without_noise_the_strays_join_the_same_clusters():
    labels = SVMLC().fit_predict(SHEETS)
    assert set(labels) == {0, 1} and adjusted_rand_score(TRUTH[:150], labels[:150]) == 1
