"""Pickles name the module of each class. These are the modules that a release had and this one has not."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

# former module: {former name: where it is now}
MOVED = {
    "_analysis": {},
    "_analysis._bounds": {"Bounds": "_bounds.Bounds"},
    "_analysis._diagnosis": {"Diagnosis": "_diagnosis.Diagnosis"},
    "_certificate": {"Certificate": "_problem.Certificate"},
    "_clustering._smooth._atlas": {"Atlas": "_clustering.Atlas", "Patch": "_clustering.Patch"},
    "_clustering._smooth._cloud": {"Frame": "_clustering.Frame"},
    "_clustering._smooth._sheet": {"Sheet": "_clustering.Sheet"},
    "_estimators._projection": {"Projection": "_surface.Projection"},
    "_expansion": {"Expansion": "_surface.Surface"},
    "_instance": {"Instance": "_problem.Instance"},
    "_solution": {"Solution": "_problem.Solution", "NotCertifiedWarning": "_problem.NotCertifiedWarning"},
    "_sphere": {"OneClassSolution": "_problem.OneClassSolution"},
}


class _FormerModule(ModuleType):
    def __getattr__(self, name: str) -> Any:
        homes = MOVED[self.__name__.removeprefix(f"{__package__}.")]
        if name not in homes:
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        folder, new_name = homes[name].split(".")
        return getattr(import_module(f".{folder}", __package__), new_name)


def register_former_modules() -> None:
    for module in MOVED:
        name = f"{__package__}.{module}"
        sys.modules[name] = _FormerModule(name)
