import json
from itertools import count

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.datasets import make_blobs

from svml_theory import SVCL
from svml_theory.experiments import _datasets, _jobs, _protocol, _summary, compare
from svml_theory.experiments._diagram import indistinguishable

BLOBS = make_blobs(40, centers=[[0, 0], [20, 20]], random_state=0)
JOBS = 2 * 3 * 3  # folds, experiments and methods of a quick run


@pytest.fixture
def started(monkeypatch):
    """The jobs that really run."""
    jobs = []
    monkeypatch.setattr(_jobs, "run", lambda job: jobs.append(job) or _protocol.run(job))
    return jobs


def quick(out, data=BLOBS, jobs=1):
    return compare(out, {"blobs": data}, quick=True, jobs=jobs)


def test_an_interrupted_run_resumes_but_other_data_start_afresh(tmp_path, started, monkeypatch):
    calls, run = count(), _jobs.run

    def interrupted(job):
        if next(calls) == 5:
            raise KeyboardInterrupt
        return run(job)

    monkeypatch.setattr(_jobs, "run", interrupted)
    with pytest.raises(KeyboardInterrupt):
        quick(tmp_path)
    summary = quick(tmp_path)
    assert len(started) == JOBS
    assert json.loads((tmp_path / "summary.json").read_text())["rows"] == summary["rows"]
    quick(tmp_path, (BLOBS[0] + 1, BLOBS[1]))
    assert len(started) == 2 * JOBS
    monkeypatch.setattr("svml_theory.experiments._compare.QUICK", _protocol.Protocol(90, 2, (0.5,)))
    quick(tmp_path)
    assert len(started) == 3 * JOBS


def test_two_processes_give_the_same_results_as_one(tmp_path):
    assert quick(tmp_path / "two", jobs=2) == quick(tmp_path / "one")
    results = pd.read_csv(tmp_path / "one" / "results.csv").set_index(["experiment", "measure", "method"])
    assert len(results) == 18
    assert results.loc[("neighbours", "ari", "SVCL"), "value"] == 1


def test_a_fit_that_fails_is_reported_and_ranks_last(tmp_path, monkeypatch):
    monkeypatch.setattr(SVCL, "_new_surface", lambda self, sigma: int("broken"))
    summary = quick(tmp_path)
    failures = pd.read_csv(tmp_path / "failures.csv")
    assert len(failures) == 2 * 2 * 4  # rules, folds and settings
    assert failures["reason"].str.contains("broken").all()
    assert [row["rs2"] for row in summary["rows"][:4]] == [3] * 4
    assert "Failed fits: 16 in tuning" in _summary.as_text(summary)


def test_test_rows_are_unseen_and_have_no_say_in_the_tuning():
    doubled = np.tile(BLOBS[0], (2, 1)), np.tile(BLOBS[1], 2)
    for job in list(_protocol.jobs_for("blobs", *doubled, _protocol.FULL))[:9:4]:
        assert len(np.unique(np.vstack([job.train.X, job.test.X]), axis=0)) == 40
        assert len(job.train.X) + len(job.test.X) == 40
        spoilt = job._replace(test=_protocol.Rows(100 * job.test.X[::-1], job.test.classes))
        for target, ours in _protocol.run(job)["tested"].items():
            theirs = _protocol.run(spoilt)["tested"][target]
            assert (ours["width"], ours["support_vectors"]) == (theirs["width"], theirs["support_vectors"])


def test_the_ranks_and_statistics_of_a_made_up_table():
    values = np.random.default_rng(0).random((20, 3)) + np.array([0, 2, 0.2])
    table = pd.DataFrame(
        {
            "dataset": np.repeat(range(20), 3),
            "method": ["SVML", "OCSVM", "KPCA"] * 20,
            "value": values.ravel(),
        }
    ).assign(experiment="manifold", support_vectors=[3, 1, 2] * 20)
    low, high = (_summary._row(table.assign(measure=name), "manifold", name) for name in ("distance", "auc"))
    assert (low["rs2"], high["rs2"]) == (3, 1)
    assert low["tsf"] == pytest.approx(stats.friedmanchisquare(*values.T).statistic)
    assert low["tsn12"] == pytest.approx((low["rs1"] - 3) * np.sqrt(10))
    assert (low["sv1"], low["sv2"], low["sv3"]) == (3, 1, 2)


@pytest.mark.parametrize(("difference", "bars"), [(0.5, []), (1, [(1, 2), (2, 3)]), (2, [(1, 3)])])
def test_the_bars_of_the_diagram(difference, bars):
    assert indistinguishable([2, 1, 3], difference) == bars


def test_the_extra_has_its_data_sets_without_their_identifiers():
    datasets = _datasets.from_extra()
    shapes = {name: (*X.shape, len(set(y))) for name, (X, y) in datasets.items()}
    assert len(datasets) == 26
    assert all(np.isfinite(X).all() for X, _ in datasets.values())
    assert [shapes[name] for name in ("ecoli", "glass", "yeast", "vowel", "vehicle", "saheart")] == [
        (336, 7, 8), (214, 9, 6), (1484, 8, 10), (990, 10, 11), (846, 18, 4), (462, 9, 2),
    ]  # fmt: skip


def test_without_the_extra_it_says_so(monkeypatch):
    monkeypatch.setattr(_datasets, "find_spec", lambda name: None)
    with pytest.warns(UserWarning, match="`data` extra"):
        assert _datasets.from_extra() == {}
