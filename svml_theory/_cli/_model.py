"""From a command's options to an SVML model, and from its solution to a report."""

from dataclasses import asdict
from typing import Any

import numpy as np

from .._estimators import SVML
from .._kernels import Polynomial
from .._problem import Solution
from ._data import Data
from ._options import InstanceOptions

KERNEL_OF = {"sigma": "rbf", "degree": "poly", "coef0": "poly"}


def estimator_for(data: Data, settings: InstanceOptions) -> SVML:
    kernel: Any = settings.kernel
    given = {name: getattr(settings, name) for name in KERNEL_OF if getattr(settings, name) is not None}
    for name in given:
        if KERNEL_OF[name] != kernel:
            raise ValueError(f"--{name} belongs to the {KERNEL_OF[name]} kernel, not to {kernel}")
    if kernel == "poly":
        kernel = Polynomial(**given)
    return SVML(C=settings.C, t=settings.t, kernel=kernel, sigma=settings.sigma, shift=_shift(data, settings))


def _shift(data: Data, settings: InstanceOptions) -> Any:
    vector, row, index = settings.shift, settings.shift_row, settings.shift_index
    if [vector, row, index].count(None) < 2:
        raise ValueError("give only one of --shift, --shift-row and --shift-index")
    if row is not None:
        return data.point(row - 1, f"--shift-row {row}")
    if index is not None:
        return data.point(index, f"--shift-index {index}")
    return np.zeros(data.X.shape[1]) if vector == "zero" else vector and vector.split(",")


def report_on(solution: Solution) -> dict[str, Any]:
    instance, certificate, kernel = solution.instance, solution.certificate, solution.instance.kernel
    name = {"RBF": "rbf", "Linear": "linear", "Polynomial": "poly"}[type(kernel).__name__]
    return {
        "settings": {"kernel": name, **vars(kernel), "C": instance.C, "t": instance.t, "shift": instance.c},
        "epsilon": solution.epsilon,
        "b": solution.b,
        "support_vectors": len(solution.support),
        "certificate": {
            "optimal": certificate.optimal,
            "feasible": certificate.feasible,
            **asdict(certificate),
        },
    }
