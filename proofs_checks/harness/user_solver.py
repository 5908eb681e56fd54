"""A user's solver, in a process of its own, so that it cannot hang the run or end it."""

import pkgutil
import sys
import warnings
from concurrent.futures import BrokenExecutor
from pathlib import Path
from typing import Any

from joblib.externals.loky import ProcessPoolExecutor

from svml_theory import Instance

LOADING_SECONDS = 60  # at least, to start Python and import the solver's module
MOST_STOPS = 3  # each costs the whole time limit, so the run gives up on the solver after so many


class SolverStopped(BaseException):
    """The solver hung or crashed. It is no Exception, so that Hypothesis does not try again and again."""


class NotTried(SolverStopped):
    """It has done so too often, and this instance was not put to it."""


class UserSolver:
    """Calls ``module:function``, which is looked for in `folder` first, for at most `seconds` a call."""

    def __init__(self, name: str, folder: Path, seconds: float) -> None:
        self.name, self.folder, self.seconds = name, folder, seconds
        self.stops = 0
        self._process: Any = None

    def load(self) -> None:
        """Start the process. Raises ValueError if the solver cannot be imported there."""
        if ":" not in self.name:
            raise ValueError(f"--solver must look like package.module:function, not {self.name!r}")
        self._process = ProcessPoolExecutor(max_workers=1)
        try:
            self._run(None, max(self.seconds, LOADING_SECONDS))
        except (AssertionError, SolverStopped) as error:
            self.close()
            raise ValueError(f"--solver {self.name} cannot be loaded: {error}") from None

    def __call__(self, instance: Instance) -> Any:
        if self.stops >= MOST_STOPS:
            raise NotTried(f"not tried: the solver has hung or crashed {MOST_STOPS} times")
        if self._process is None:
            self.load()
        return self._run(instance, self.seconds)

    def _run(self, instance: Instance | None, seconds: float) -> Any:
        try:
            answer, failure = self._process.submit(_call, self.name, self.folder, instance).result(seconds)
        except (TimeoutError, BrokenExecutor) as error:
            self.stops += 1
            self.close()
            hung = isinstance(error, TimeoutError)
            raise SolverStopped(f"no answer within {seconds:g} s" if hung else "its process died") from None
        if failure:
            raise AssertionError(failure)
        return answer

    def close(self) -> None:
        if self._process is not None:
            self._process.shutdown(kill_workers=True)
        self._process = None


def _call(name: str, folder: Path, instance: Instance | None) -> tuple[Any, str]:
    """In the solver's process: its answer, or why there is none. Without an instance, only load it."""
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    try:
        solver = pkgutil.resolve_name(name)
        if not callable(solver):
            return None, "it is not a function"
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the certificate judges, not the solver's own doubts
            return None if instance is None else solver(instance), ""
    except SystemExit as stop:
        return None, f"it called sys.exit({stop.code!r})"
    except BaseException as error:  # pytest.skip raises no Exception
        if type(error).__name__ in ("Skipped", "SkipTest"):
            return None, f"it skipped the instance: {error}"
        return None, f"{type(error).__name__}: {error}"
