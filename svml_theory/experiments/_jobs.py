"""Run jobs through joblib, and keep each result as it arrives so that a later run can resume."""

import contextlib
import json
from importlib.metadata import version
from pathlib import Path
from typing import Any

import joblib
from tqdm import tqdm

from .._output import write_all
from ._protocol import Job, run


def run_all(jobs: list[Job], folder: Path, processes: int) -> list[dict[str, Any]]:
    folder.mkdir(parents=True, exist_ok=True)
    code = _code_in_use()
    paths = [folder / f"{joblib.hash((code, job))}.json" for job in jobs]  # a job holds its data and settings
    results = {}
    for path in paths:
        with contextlib.suppress(FileNotFoundError, ValueError):  # not done yet, or damaged
            results[path] = json.loads(path.read_bytes())

    waiting = [joblib.delayed(_named)(p, job) for p, job in zip(paths, jobs, strict=True) if p not in results]
    finished = joblib.Parallel(processes, return_as="generator_unordered", batch_size=1)(waiting)
    for path, result in tqdm(finished, "jobs", total=len(jobs), initial=len(results), mininterval=1):
        write_all({path: json.dumps(result).encode()})  # here, because a worker may have another disk
        results[path] = result
    return [results[path] for path in paths]


def _named(path: Path, job: Job) -> tuple[Path, dict[str, Any]]:
    return path, run(job)


def _code_in_use() -> str:
    sources = [path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))]
    return joblib.hash((sources, [version(name) for name in ("numpy", "scipy", "scikit-learn")]))
