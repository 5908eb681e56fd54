"""Run jobs through joblib, and keep each result as it arrives so that a later run can resume."""

from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import joblib
from joblib.memory import MemorizedFunc
from tqdm import tqdm

from ._protocol import Job, conditions, run

Result = dict[str, Any]


def run_all(jobs: list[Job], folder: Path, processes: int) -> list[Result]:
    # The path is absolute because joblib reuses workers, which stay in the folder where they started.
    cached = joblib.Memory(folder.resolve(), verbose=0).cache(_result, ignore=["job"])
    code = _code_in_use()
    keys = [joblib.hash((code, job)) for job in jobs]  # a job holds its data and settings
    results = {key: _kept(cached, key, job) for key, job in zip(keys, jobs, strict=True)}

    waiting = {key: job for key, job in zip(keys, jobs, strict=True) if results[key] is None}
    # Not every backend can hand results back one by one, so the bar follows the jobs as they go out.
    progress = tqdm(
        waiting.items(), "jobs started", total=len(jobs), initial=len(jobs) - len(waiting), mininterval=1
    )
    with conditions():  # threads share them, and the first job to end would lift them from the others
        fresh = joblib.Parallel(processes, batch_size=1)(joblib.delayed(cached)(*call) for call in progress)
    results.update(zip(waiting, fresh, strict=True))
    return [results[key] for key in keys]


def _result(key: str, job: Job) -> Result:
    """Memory files a result under `key`: it would hash a job differently once a worker had mapped it."""
    return run(job)


def _kept(cached: MemorizedFunc, key: str, job: Job) -> Any:
    """An earlier run's result, or None. A damaged one is thrown away."""
    if not cached.check_call_in_cache(key, job):
        return None
    shelved = cached.call_and_shelve(key, job)
    with suppress(Exception):  # a damaged pickle can raise anything
        result = shelved.get()
        return {"tested": result["tested"], "failures": result["failures"]}
    shelved.clear()
    return None


def _code_in_use() -> str:
    """Memory notices a change to the cached function alone, and not to what that calls."""
    sources = [path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))]
    return joblib.hash((sources, [version(name) for name in ("numpy", "scipy", "scikit-learn")]))
