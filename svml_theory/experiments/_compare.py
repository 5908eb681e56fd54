"""Run the experiments and write their results."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from .._files import check_targets, csv_bytes, json_text, write_all
from .._plotting import figure_files
from . import _datasets, _summary
from ._diagram import critical_differences
from ._jobs import run_all
from ._protocol import FULL, QUICK, jobs_for
from ._tables import as_latex

OUTPUTS = (
    "results.csv",
    "failures.csv",
    "summary.json",
    "table.tex",
    "critical-difference.png",
    "critical-difference.pdf",
)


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
        The folder for ``results.csv``, ``failures.csv``, ``summary.json``, ``table.tex`` and the
        critical-difference diagram, which are replaced together or not at all. Each finished job is kept
        there too, so a second call resumes.
    datasets : mapping from names to (X, classes), optional
        By default scikit-learn's three and, unless `quick`, the 26 of the ``data`` extra if it is installed.
    quick : bool
        Fewer rows, folds and settings: a trial, not a result.
    jobs : int
        joblib's ``n_jobs``. Call this within ``joblib.parallel_config(backend=...)`` to choose a backend.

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
    out.mkdir(parents=True, exist_ok=True)
    paths = [out / name for name in OUTPUTS]
    check_targets(paths)
    results = run_all(work, out / "jobs", jobs)

    per_set = _summary.per_set(work, results)
    summary = _summary.summarise(per_set, _summary.failures(work, results), protocol)
    diagram = critical_differences(summary)
    contents = (
        csv_bytes(list(per_set), per_set.to_numpy().tolist()),
        csv_bytes(_summary.FAILURE_FIELDS, (failure.values() for failure in summary["failures"])),
        json_text(summary).encode(),
        as_latex(summary).encode(),
        *(figure_files(diagram, path)[path] for path in paths[-2:]),
    )
    write_all(dict(zip(paths, contents, strict=True)))
    return summary
