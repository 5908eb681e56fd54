"""What users pickled with the first release opens whole, and gives the same values."""

import pickle
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import InconsistentVersionWarning

from svml_theory import Projection, certify, solve

with warnings.catch_warnings():
    warnings.simplefilter("ignore", InconsistentVersionWarning)  # scikit-learn's, about its own version
    STORED = pickle.loads(Path(__file__).with_name("version_1.pickle").read_bytes())
OBJECTS = STORED["objects"]
ESTIMATORS = [name for name, item in OBJECTS.items() if isinstance(item, BaseEstimator)]


@pytest.mark.parametrize("name", OBJECTS)
def test_the_values_are_those_of_the_day(name):
    for item in (OBJECTS[name], pickle.loads(pickle.dumps(OBJECTS[name]))):
        for method, expected in STORED["values"][name].items():
            np.testing.assert_allclose(getattr(item, method)(STORED["Z"]), expected, atol=1e-10)  # rounding
        assert repr(item)


@pytest.mark.filterwarnings("ignore::svml_theory.PoorFitWarning")
@pytest.mark.parametrize("name", ESTIMATORS)
def test_an_old_estimator_can_do_all_that_a_new_one_can(name):
    estimator = OBJECTS[name]
    assert estimator.get_params(deep=False).keys() == type(estimator)().get_params().keys()
    assert estimator.plot(Figure().subplots()).has_data()
    assert clone(estimator).fit(STORED["X"]).n_features_in_ == 2
    if not hasattr(estimator, "labels_"):
        assert len(estimator.mesh().cells)
        assert estimator.quality_ is not None


def test_solutions_keep_their_parts_and_are_certified_afresh():
    old = OBJECTS["solution"]
    assert old.certificate == certify(old.instance, old.alpha, old.b)
    assert old.certificate.optimal and STORED["certificate"].optimal
    assert old.objective == pytest.approx(STORED["certificate"].primal, rel=1e-12)  # rounding
    assert solve(replace(old.instance, C=50), start=old).certificate.optimal
    assert OBJECTS["SVML"].surface_.tube == OBJECTS["SVML"].solution_.epsilon > 0
    assert STORED["unfitted"].get_params()["C"] == 500


def test_a_projection():
    assert isinstance(STORED["projection"], Projection)
    now = OBJECTS["SVML"].project(STORED["Z"][:4])
    np.testing.assert_allclose(now.points, STORED["projection"].points, atol=1e-5)  # where the search stops
