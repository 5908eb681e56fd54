import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import ConvergenceWarning, NotFittedError

from svml_theory import OCSVM, SVML, AutoSVML, KPCASurface
from svml_theory._support.synthetic import circle

pytestmark = pytest.mark.filterwarnings("ignore::svml_theory.PoorFitWarning")

FRAME = pd.DataFrame(circle(100), columns=["a", "b"])


@pytest.mark.parametrize("kind", [SVML, AutoSVML, OCSVM, KPCASurface])
def test_a_refit_that_fails_changes_nothing(kind):
    model = kind().fit(FRAME).set_params(sigma=-1)
    before = dict(vars(model))
    with pytest.raises(ValueError, match="sigma"):
        model.fit(np.ones((7, 3)))
    assert vars(model).keys() == before.keys()
    assert all(vars(model)[name] is value for name, value in before.items())


def test_an_interrupted_first_fit_leaves_no_fit():
    def interrupt(X, Z):
        raise KeyboardInterrupt

    model = SVML(kernel=interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.fit(FRAME)
    assert vars(model) == vars(SVML(kernel=interrupt))
    for use in (model.mesh, model.plot, lambda: model.quality_, lambda: model.save("never.npz")):
        with pytest.raises(NotFittedError):
            use()


def test_transform_denoises_and_keeps_the_columns():
    moved = SVML(shift=[0, 0], sigma=2).set_output(transform="pandas").fit_transform(FRAME)
    assert list(moved) == ["a", "b"]
    assert np.linalg.norm(moved, axis=1).std() < np.linalg.norm(FRAME, axis=1).std() / 2


def test_a_row_without_a_projection_stays_where_it_is():
    model = SVML(C=1e4, sigma=0.9, shift=[100, 100]).fit(FRAME)  # f is flat all round the data
    with pytest.warns(ConvergenceWarning):
        moved, failed = model.transform(FRAME), ~model.project(FRAME).converged
    assert np.array_equal(moved[failed], FRAME[failed])
