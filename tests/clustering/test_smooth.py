import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import adjusted_rand_score

from svml_theory import SVMLC, PoorFitWarning
from svml_theory._support.synthetic import circle, lissajous, two_arcs


def together(*pieces):
    return np.vstack(pieces), np.repeat(np.arange(len(pieces)), [len(piece) for piece in pieces])


def rings(seed):
    return together(circle(200, seed, 0.02), circle(200, seed + 1, 0.02) + np.array([1, 0]))


SHAPES = {"rings": rings(0), "eight": together(lissajous(300)), "arcs": two_arcs(200)}


@pytest.mark.parametrize("shape", SHAPES)
def test_it_finds_the_smooth_pieces(shape):
    X, truth = SHAPES[shape]
    model = SVMLC(rule="smooth").fit(X)
    assert model.n_clusters_ == len(set(truth))
    assert adjusted_rand_score(truth, model.labels_) > 0.9  # at a crossing, a few points lie on both
    assert model.surface_.solution_.certificate.optimal


@pytest.fixture(scope="module")
def two_rings():
    X, truth = SHAPES["rings"]
    model = SVMLC(rule="smooth").fit(X)
    return model, np.bincount(model.labels_[truth == 0]).argmax()  # and the label of the ring round 0


def test_predict_follows_the_curve_past_a_crossing(two_rings):
    model, first = two_rings
    angles = np.pi / 3 + np.array([-0.3, -0.15, 0.15, 0.3])
    on_first = np.c_[np.cos(angles), np.sin(angles)]
    assert (model.predict(on_first) == first).all()
    assert (model.predict([1, 0] + on_first * [-1, 1]) != first).all()
    assert np.array_equal(model.predict(SHAPES["rings"][0]), model.labels_)


def test_each_cluster_gets_its_own_closed_curve(two_rings):
    model, first = two_rings
    for label, curve in enumerate(model.fit_surfaces()):
        mesh, centre = curve.mesh(), [label != first, 0]
        assert mesh.closed and curve.solution_.certificate.optimal
        assert np.linalg.norm(mesh.vertices - centre, axis=1) == pytest.approx(1, abs=0.04)  # twice the noise
    assert model.plot_surfaces(Figure().subplots()).has_data()


@pytest.mark.parametrize("k", [1, 2, 3, 5])
def test_exactly_k_clusters(k):
    assert set(SVMLC(k, rule="smooth").fit_predict(SHAPES["rings"][0])) == set(range(k))


def test_two_planes_that_cross():
    rng = np.random.default_rng(0)
    X, truth = together(*(rng.uniform(-1, 1, (400, 3)) * flat for flat in ([1, 1, 0], [1, 0, 1])))
    labels = SVMLC(rule="smooth").fit_predict(rng.normal(X, 0.01))
    assert adjusted_rand_score(truth, labels) > 0.9


def test_a_filled_cloud_falls_back_on_the_default_rule_and_says_so():
    X = np.random.default_rng(0).normal(size=(200, 2))
    with pytest.warns(PoorFitWarning, match="rule='cut' is used"):
        assert SVMLC(rule="smooth").fit(X).n_clusters_ == 1
