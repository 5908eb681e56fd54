import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from svml_theory import SVMLC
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
