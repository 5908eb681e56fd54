"""From the jobs' results to the columns of Table 1."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from .. import ranks
from .._support import Array
from ._protocol import EXPERIMENTS, LOSS_SIGN, Job, Protocol

FAILURE_FIELDS = ("dataset", "experiment", "method", "fold", "stage", "setting", "reason")
COLUMNS = ("rs1", "rs2", "rs3", "tsf", "tsn12", "tsn13", "tsn23", "sv1", "sv2", "sv3")
PRINTED = {  # M. Orchel, "Clustering by Support Vector Manifold Learning", Table 1
    "clustering": (1.71, 1.93, 2.36, 4.5, None, None, None, 2.83, 1.67, 1.5),
    "manifold": (1.49, 2.98, 1.53, 33.09, -4.82, 0.3, 5.13, 1.51, 2.38, 2.11),
}


def per_set(jobs: list[Job], results: list[dict[str, Any]]) -> pd.DataFrame:
    """Means over the folds, for the setting tuned to each measure. A failed fold leaves its row empty."""
    keys, values = (
        ["dataset", "experiment", "measure", "method"],
        ["value", "support_vectors", "clusters", "width"],
    )
    rows = [
        [job.dataset, job.experiment, target, job.method]
        + [(found or {}).get(name, np.nan) for name in (target, *values[1:])]
        for job, result in zip(jobs, results, strict=True)
        for target, found in result["tested"].items()
    ]
    folds = pd.DataFrame(rows, columns=keys + values).groupby(keys, sort=False)
    return folds.agg(lambda column: column.mean(skipna=False)).reset_index()


def failures(jobs: list[Job], results: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [
        {"dataset": job.dataset, "experiment": job.experiment, "method": job.method, "fold": job.fold}
        | failure
        for job, result in zip(jobs, results, strict=True)
        for failure in result["failures"]
    ]


def summarise(table: pd.DataFrame, failed: list[dict[str, Any]], protocol: Protocol) -> dict[str, Any]:
    return {
        "datasets": table["dataset"].unique().tolist(),
        "protocol": asdict(protocol),
        "rows": [
            _row(table, name, target) for name, design in EXPERIMENTS.items() for target in design.targets
        ],
        "printed": {name: dict(zip(COLUMNS, row, strict=True)) for name, row in PRINTED.items()},
        "failures": failed,
    }


def _row(table: pd.DataFrame, experiment: str, measure: str) -> dict[str, Any]:
    methods = list(EXPERIMENTS[experiment].methods)
    wide = table[(table["experiment"] == experiment) & (table["measure"] == measure)]
    wide = wide.pivot(index="dataset", columns="method")
    values, N = wide["value"][methods], len(wide)
    average = _average_ranks(LOSS_SIGN[measure] * values.to_numpy(float))
    friedman = ranks.friedman(average, N)
    significant = friedman > ranks.friedman_critical(3)
    nemenyi = ranks.nemenyi(average, N)[np.triu_indices(3, 1)].tolist() if significant else [None] * 3
    support = _average_ranks(wide["support_vectors"][methods].to_numpy(float))
    return {
        "experiment": experiment,
        "measure": measure,
        "methods": methods,
        "means": values.mean().tolist(),
        **dict(zip(COLUMNS, [*average.tolist(), friedman, *nemenyi, *support.tolist()], strict=True)),
    }


def _average_ranks(losses: Array) -> Array:
    """A method that failed comes last. Equal means of folds can differ by rounding, and must tie."""
    return ranks.average_ranks(np.nan_to_num(losses.round(12), nan=np.finfo(float).max))
