"""Run the experiments and write their results."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from .._output import csv_bytes, figure_bytes, json_text, write_all
from . import _datasets, _summary
from ._diagram import critical_differences
from ._jobs import run_all
from ._protocol import FULL, QUICK, jobs_for


def compare(
    out: str | Path,
    datasets: Mapping[str, tuple[ArrayLike, ArrayLike]] | None = None,
    *,
    quick: bool = False,
    jobs: int = -1,
) -> dict[str, Any]:
    """Compare the three methods on clustering and on manifold learning.

    Parameters
    ----------
    out : path
        The folder for ``results.csv``, ``failures.csv``, ``summary.json`` and the critical-difference
        diagram. Each finished job is kept there too, so a second call resumes.
    datasets : mapping from names to (X, classes), optional
        By default scikit-learn's three and, unless `quick`, the 26 of the ``data`` extra if it is installed.
    quick : bool
        Fewer rows, folds and settings: a trial, not a result.
    jobs : int
        joblib's ``n_jobs``. Call this within ``joblib.parallel_config(backend="dask")`` to use a cluster.

    Returns
    -------
    dict
        What ``summary.json`` holds.
    """
    out, protocol = Path(out), QUICK if quick else FULL
    if datasets is None:
        datasets = _datasets.from_scikit_learn() | ({} if quick else _datasets.from_extra())
    if not datasets:
        raise ValueError("datasets is empty")
    work = [job for name, (X, y) in datasets.items() for job in jobs_for(name, X, y, protocol)]
    results = run_all(work, out / "jobs", jobs)

    per_set = _summary.per_set(work, results)
    summary = _summary.summarise(per_set, _summary.failures(work, results), protocol)
    diagram = critical_differences(summary)
    write_all(
        {
            out / "results.csv": csv_bytes(list(per_set), per_set.to_numpy().tolist()),
            out / "failures.csv": csv_bytes(
                _summary.FAILURE_FIELDS, (f.values() for f in summary["failures"])
            ),
            out / "summary.json": json_text(summary).encode(),
            out / "critical-difference.png": figure_bytes(diagram, ".png"),
            out / "critical-difference.pdf": figure_bytes(diagram, ".pdf"),
        }
    )
    return summary
