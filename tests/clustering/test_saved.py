import json

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from svml_theory import SVCL, SVMLC, KPCAClustering, load
from svml_theory._cli import main
from svml_theory._support.synthetic import two_arcs

X = np.vstack([two_arcs(120)[0], [[40, 40]]])
NEW = np.random.default_rng(0).normal(X, 0.1)


@pytest.mark.parametrize(
    "model", [SVMLC(), SVMLC(noise=True), SVMLC(2, rule="smooth"), SVCL(), KPCAClustering()], ids=repr
)
def test_a_saved_clusterer_comes_back_whole(model, tmp_path):
    model.fit(X).save(tmp_path / "model.npz")
    back = load(tmp_path / "model.npz")
    assert type(back) is type(model) and back.get_params() == model.get_params()
    assert np.array_equal(back.labels_, model.labels_) and np.array_equal(back.predict(X), model.labels_)
    assert np.array_equal(back.predict(NEW), model.predict(NEW))
    assert getattr(back, "runner_up_", None) == getattr(model, "runner_up_", None)


def test_the_command_saves_a_model_for_the_files_own_units(tmp_path, capsys):
    table, saved = pd.DataFrame(X * [1000, 1] + 7, columns=["east", "north"]), tmp_path / "model.npz"
    table.to_csv(tmp_path / "rows.csv", index=False)
    options = ["--standardize", "--noise", "--json", "--save", str(saved)]
    assert main(["cluster", str(tmp_path / "rows.csv"), *options]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["labels"][-1] == -1 and sum(report["sizes"]) + report["background"] == len(X)
    assert report["runner_up"]["n_clusters"] != report["n_clusters"] == 2
    assert load(saved).predict(table).tolist() == report["labels"]
    assert load(saved).plot(Figure().subplots()).get_xlabel() == "east (standardised)"
