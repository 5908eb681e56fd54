"""The default rule finds the number of clusters, and more rows do not shatter them."""

import numpy as np
import pytest
from scipy.sparse.linalg import ArpackNoConvergence
from sklearn.datasets import load_wine, make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

from svml_theory import SVMLC
from svml_theory._clustering import _network


@pytest.mark.parametrize(("rows", "seed"), [(200, 0), (2000, 0), (2000, 1), (100_000, 0)])
def test_two_rings_are_two_at_any_size(rows, seed):
    rng, truth = np.random.default_rng(seed), np.arange(rows) % 2
    angles = rng.uniform(0, 2 * np.pi, rows)
    X = rng.normal(np.where(truth, 1, 2.5)[:, None] * np.c_[np.cos(angles), np.sin(angles)], 0.05)
    assert adjusted_rand_score(truth, SVMLC().fit_predict(X)) == 1


def test_wine_has_three_kinds():
    X, kinds = load_wine(return_X_y=True)
    model = SVMLC().fit(scale(X))
    assert model.n_clusters_ == 3 and adjusted_rand_score(kinds, model.labels_) > 0.8


def test_being_told_the_number_that_was_found_changes_nothing():
    X = make_blobs(400, centers=6, random_state=1)[0]
    found = SVMLC().fit(X)
    assert np.array_equal(SVMLC(found.n_clusters_).fit_predict(X), found.labels_)


def test_arpacks_failure_to_converge_changes_nothing(monkeypatch):
    X, failures = make_blobs(300, centers=4, random_state=1)[0], []
    labels = SVMLC().fit_predict(X)

    def fail(*given, **options):
        failures.append(1)
        raise ArpackNoConvergence("no convergence", [], [])

    monkeypatch.setattr(_network, "eigsh", fail)
    assert np.array_equal(SVMLC().fit_predict(X), labels) and failures


def test_a_gap_beats_an_even_cut_across_a_long_thin_cluster():
    scores = []
    for seed in range(5):
        X, moons = make_moons((60, 180), noise=0.07, random_state=seed)
        scores.append(adjusted_rand_score(moons, SVMLC(2).fit_predict(X)))
    assert min(scores) > 0.95  # a few points of one moon fall nearer the other
