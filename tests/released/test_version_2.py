"""What users pickled or saved with the second release opens whole, and gives the same values."""

import pickle
import warnings
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.base import clone
from sklearn.exceptions import InconsistentVersionWarning
from sklearn.metrics.pairwise import laplacian_kernel

from svml_theory import Surface, certify, load

pytestmark = pytest.mark.filterwarnings(
    "ignore::svml_theory.PoorFitWarning",
    "ignore::sklearn.exceptions.ConvergenceWarning",
    "ignore:X does not have valid feature names",
)
FOLDER = Path(__file__).with_name("version_2")
STORED = pickle.loads((FOLDER / "objects.pickle").read_bytes())
SAVED = sorted(path.stem for path in FOLDER.glob("*.npz"))


def unpickled(data):
    with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):  # scikit-learn's own
        return pickle.loads(data)


def loaded(path):
    return load(path, kernel=laplacian_kernel if "function" in path.name else None)


def assert_as_stored(model, name):
    facts = STORED["facts"][name]
    for parameter, value in facts["parameters"].items():
        if not value.startswith("<function"):  # which holds an address
            assert repr(model.get_params()[parameter]) == value
    for attribute, value in facts["attributes"].items():
        np.testing.assert_array_equal(getattr(model, attribute), value, err_msg=attribute)
    surface = model.surface_ if isinstance(model.surface_, Surface) else model.surface_.surface_
    for part, value in facts["surface"].items():
        np.testing.assert_array_equal(getattr(surface, part), value, err_msg=part)
    if "alpha" in facts:
        np.testing.assert_array_equal(model.solution_.alpha, facts["alpha"])
        assert model.solution_.certificate.optimal
    for method, expected in facts["values"].items():
        # A projection stops within about 1e-6 of the data's size; the rest differ by rounding.
        found = getattr(model, method)(facts["points"])
        assert (np.abs(found - expected) <= 1e-5 * np.abs(expected).max(axis=0)).all(), method


@pytest.mark.parametrize("name", STORED["pickles"])
def test_a_pickle(name):
    model = unpickled(STORED["pickles"][name])
    assert_as_stored(model, name)
    assert_as_stored(pickle.loads(pickle.dumps(model)), name)
    assert clone(model).get_params().keys() >= type(clone(model))().get_params().keys()


@pytest.mark.parametrize("name", SAVED)
def test_a_saved_model_and_the_same_saved_again(name, tmp_path):
    model = loaded(FOLDER / f"{name}.npz")
    assert_as_stored(model, name)
    model.save(tmp_path / f"{name}.npz")
    assert_as_stored(loaded(tmp_path / f"{name}.npz"), name)


@pytest.mark.parametrize("name", ["svml", "ocsvm", "kpca", "auto", "auto-scaled"])
def test_an_old_model_can_do_all_that_a_new_one_can(name):
    for model in (loaded(FOLDER / f"{name}.npz"), unpickled(STORED["pickles"][name])):
        assert len(model.mesh().cells)
        assert model.plot(Figure().subplots()).has_data()
        assert model.quality_.mean_distance > 0 and str(model.quality_)
        assert model.score(STORED["facts"][name]["points"]) < 0


@pytest.mark.parametrize("name", STORED["training"])
def test_a_clusterer_gives_its_rows_their_labels(name):
    model = unpickled(STORED["pickles"][name])
    np.testing.assert_array_equal(model.predict(STORED["training"][name]), model.labels_)


@pytest.mark.parametrize("name", STORED["others"])
def test_other_results_open_and_print(name):
    item = unpickled(STORED["others"][name])
    assert str(item) and repr(item)
    if name.startswith("solution"):
        assert item.certificate.optimal and certify(item.instance, item.alpha, item.b).optimal
    if name == "bounds":
        assert item.as_dict()
    if name == "unfitted":
        assert [clone(model).get_params() for model in item] == [model.get_params() for model in item]
