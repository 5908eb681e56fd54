"""Run jobs through joblib, and keep each result as JSON as it arrives, so that a later run can resume."""

import hashlib
import json
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import joblib
from tqdm import tqdm

from .._files import write_all
from ._protocol import Job, conditions, run

Result = dict[str, Any]


def run_all(jobs: list[Job], folder: Path, processes: int) -> list[Result]:
    folder.mkdir(exist_ok=True)
    code = _code_in_use()
    # A job holds its data and settings. Paths are absolute, since a reused worker stays where it started.
    paths = [folder.resolve() / f"{joblib.hash((code, job))}.json" for job in jobs]
    results: dict[Path, Any] = {path: _kept(path) for path in paths}

    waiting = {path: job for path, job in zip(paths, jobs, strict=True) if results[path] is None}
    # Not every backend can hand results back one by one, so the bar follows the jobs as they go out.
    progress = tqdm(
        waiting.items(), "jobs started", total=len(jobs), initial=len(jobs) - len(waiting), mininterval=1
    )
    with conditions():  # threads share them, and the first job to end would lift them from the others
        fresh = joblib.Parallel(processes, batch_size=1)(joblib.delayed(_keep)(*call) for call in progress)
    results.update(zip(waiting, fresh, strict=True))
    return [results[path] for path in paths]


def _keep(path: Path, job: Job) -> Result:
    result = run(job)
    write_all({path: json.dumps({"result": result, "sha256": _checksum(path, result)}).encode()})
    return result


def _kept(path: Path) -> Result | None:
    """An earlier run's result, or None. A damaged one is thrown away."""
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        kept = json.loads(path.read_bytes())
        if kept["sha256"] == _checksum(path, kept["result"]):
            return dict(kept["result"])
    path.unlink(missing_ok=True)
    return None


def _checksum(path: Path, result: Result) -> str:
    return hashlib.sha256(json.dumps([path.name, result]).encode()).hexdigest()


def _code_in_use() -> str:
    sources = [path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))]
    return joblib.hash((sources, [version(name) for name in ("numpy", "scipy", "scikit-learn")]))
