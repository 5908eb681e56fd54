import io

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure

from svml_theory import SVML
from svml_theory._support.synthetic import circle

RING = circle(100)
BALL = np.random.default_rng(0).normal(size=(200, 3))
BALL /= np.linalg.norm(BALL, axis=1, keepdims=True)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def fitted(X):
    return SVML(shift=np.zeros(X.shape[1])).fit(X)


def test_without_an_axis_the_users_figure_is_left_alone():
    mine = pyplot.gca()
    assert fitted(RING).plot().figure is not mine.figure
    assert not mine.has_data()


@pytest.mark.parametrize("trim", [False, True])
def test_style_arguments(trim):
    style = {
        "c": "red",
        "lw": 3,
        "ls": "--",
        "label": "mine",
        "data_style": {"color": "green", "marker": "x"},
    }
    ax = fitted(RING).plot(Figure().subplots(), trim=trim, legend=False, **style)
    (line,) = ax.lines
    assert (line.get_color(), line.get_linewidth(), line.get_linestyle()) == ("red", 3, "--")
    assert (line.get_label(), ax.get_legend()) == ("mine", None)
    drawn = {to_hex(colour) for part in ax.collections for colour in part.get_edgecolor()}
    assert "#008000" in drawn
    assert trim or "#ff0000" in drawn  # the contour


def test_a_misspelt_style_is_refused():
    with pytest.raises(AttributeError, match="colour"):
        fitted(RING).plot(Figure().subplots(), colour="red")


def test_tube_data_curve_and_support_vectors_differ_in_grey():
    ax = SVML(t=0.1).fit(RING).plot(Figure().subplots())
    parts = dict(zip(*ax.get_legend_handles_labels()[::-1], strict=True))
    colours = [
        parts["tube"].get_facecolor(),
        parts["data"].get_edgecolor()[0],
        parts["surface"].get_color(),
        parts["support vectors"].get_facecolor()[0],
    ]
    greys = [np.dot(to_rgb(colour), [0.299, 0.587, 0.114]) for colour in colours]
    assert np.diff(greys).max() < -0.15


def test_three_columns_get_a_picture_in_space():
    model = fitted(pd.DataFrame(BALL, columns=["a", "b", "$c^$"]))
    ax = model.plot()
    ax.figure.savefig(io.BytesIO(), dpi=40)  # as mathematics, $c^$ is an error
    assert (ax.name, ax.get_zlabel()) == ("3d", "$c^$")
    assert len(ax.collections[0].get_paths()) > 1000 + 8 * len(BALL)  # the triangles, and a bead for each row
    with pytest.raises(ValueError, match="projection='3d'"):
        model.plot(Figure().subplots())


def test_a_bare_surface_draws_itself():
    ax = fitted(RING).solution_.surface.plot(names=["east", "north"])
    assert ax.get_xlabel() == "east"
    np.testing.assert_allclose(np.linalg.norm(ax.collections[0].get_paths()[0].vertices, axis=1), 1, atol=0.1)
