"""The numbers behind each picture, and what the manual says of them."""

import math
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from svml_theory._figures import FIGURES, _clusters, _surfaces, _theory, write_figures
from svml_theory._support import synthetic

KEPT = Path(__file__).parents[2] / "figures"


def settings(model, *names):
    return tuple(getattr(model, name) for name in names)


def test_every_figure_is_written_twice_and_kept_as_png(tmp_path):
    paths = write_figures(tmp_path)
    assert {path.name for path in paths} == {name + suffix for name in FIGURES for suffix in (".png", ".pdf")}
    assert {path.read_bytes()[:4] for path in paths} == {b"\x89PNG", b"%PDF"}
    assert {path.stem for path in KEPT.glob("*.png")} == {*FIGURES, "critical-difference"}


@pytest.mark.parametrize(
    ("figure", "shape", "printed"),
    [
        (_surfaces.figure_1a, synthetic.circle, [(1, 0.9), (100, 0.9, 0.01), (0.9,)]),
        (_surfaces.figure_1b, synthetic.lissajous, [(1000, 0.5), (1e5, 0.8, 0.01), (0.5,)]),
    ],
)
def test_figure_1_keeps_the_caption_and_our_settings_fit_better(figure, shape, printed):
    (ocsvm, svml, kpca), ours = figure().values()
    used = [settings(ocsvm.model, "C", "sigma"), settings(svml.model, "C", "sigma", "t"), (kpca.model.sigma,)]
    assert used == printed
    assert [curve.style["linestyle"] for curve in (ocsvm, svml, kpca)] == ["-", "--", ":"]
    assert all(curve.model.solution_.certificate.optimal for curve in (ocsvm, svml, ours[1]))
    held_out = shape(500, seed=1)
    for poor, better in ((svml, ours[1]), (kpca, ours[2])):
        assert better.model.score(held_out) > max(poor.model.score(held_out), -0.1)


def test_figure_1c_has_one_branch_for_c_zero_and_more_for_the_others():
    (curves,) = _surfaces.figure_1c().values()
    angles = np.linspace(0, 2 * np.pi, 36)
    rays = np.c_[np.cos(angles), np.sin(angles)][:, None] * np.linspace(0, 1.7, 200)[:, None]

    def most_crossings(model):
        signs = np.sign(model.decision_function(rays.reshape(-1, 2))).reshape(36, -1)
        return np.count_nonzero(np.diff(signs), axis=1).max()

    assert [most_crossings(curve.model) > 1 for curve in curves] == [False, True, True, True]
    assert {settings(curve.model, "C", "sigma", "t") for curve in curves} == {(100, 0.9, 0.01)}


def test_the_contour_that_is_drawn_is_the_surface():
    panels = _surfaces.figure_1c()
    (ax,), (curves,) = _surfaces.draw(panels).axes, panels.values()
    for contour, curve in zip(ax.collections, curves, strict=False):
        vertices = contour.get_paths()[0].vertices
        assert curve.model.project(vertices).distance.max() < 3.4 / 240  # one cell of the grid


def test_the_parameters_figure():
    rows = _surfaces.parameters()
    assert [model.solution_.epsilon > 0 for model in rows["t"]] == [False, False, True]
    assert [len(model.support_) > 0 for model in rows["C"]] == [False, True, True]
    probes = np.random.default_rng(0).uniform(-1.5, 1.5, (500, 2))
    radii = (np.linalg.norm(model.project(probes).points, axis=1) for model in rows["shift"])
    centred, *others = (np.abs(radius - 1).max() for radius in radii)
    assert centred < 0.1 and min(others) > 0.2  # twice the noise; a second branch lies twice as far again


@pytest.mark.parametrize(
    ("figure", "counts", "least_index"),
    [(_clusters.figure_2a, [1, 2], 1), (_clusters.figure_2b, [6, 2], 1), (_clusters.figure_2c, [2, 3], 0.75)],
)
def test_figure_2(figure, counts, least_index):
    printed, ours = figure().values()
    assert [printed.n_clusters_, ours.n_clusters_] == counts
    assert adjusted_rand_score(_clusters.WHICH_ARC, printed.labels_) < 0.4
    assert adjusted_rand_score(_clusters.WHICH_ARC, ours.labels_) >= least_index


def test_all_pairs_links_the_arcs_and_one_cut_edge_parts_them():
    all_pairs, neighbours = _clusters.links()
    assert len(all_pairs.kept) > 500
    assert [len(set(neighbours.model.predict(edge))) for edge in neighbours.cut].count(2) == 1


def test_lemma_2s_circles():
    radii = [[patch.radius for patch in ax.patches] for ax in _theory.lemma_2().axes]
    np.testing.assert_allclose(radii, [[2, math.hypot(2.6, 0.8), math.hypot(2.6, 0.8)], [2, 2, 3]])


def test_the_edge_of_the_region_meets_8_with_equality():
    for ax, D in zip(_theory.bound_8().axes, (0.5, 1, 1.5), strict=True):
        p, m = ax.lines[0].get_xydata()[ax.lines[0].get_ydata() >= 0].T
        np.testing.assert_allclose((m + 1) ** 2 + p**2, (1 + D * p) ** 2)


def test_the_fitted_plane_tilts_only_beyond_r():
    m, tilt = _theory.proposition_2().axes[2].lines[0].get_xydata().T
    np.testing.assert_allclose(tilt, np.degrees(np.arctan(np.maximum(m - 1, 0))), atol=1e-3)  # √gap
