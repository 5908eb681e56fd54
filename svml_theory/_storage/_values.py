"""An estimator's values as JSON and arrays, and back. Whatever JSON lacks is an object with a "type"."""

import math
from typing import Any

import numpy as np

from .._files import Arrays
from .._kernels import KernelLike, as_kernel, named_kernel
from .._problem import Instance, OneClassSolution, Shift, Solution
from .._support import Array
from .._surface import Surface

# Each is rebuilt by its constructor, which checks the arguments; that of a Solution certifies it afresh.
RECORDS: dict[str, tuple[type, tuple[str, ...]]] = {
    "Shift": (Shift, ("points", "weights")),
    "Surface": (Surface, ("kernel", "centres", "weights", "intercept", "X", "tube")),
    "Instance": (Instance, ("X", "c", "t", "C", "kernel", "sample_weight")),
    "Solution": (Solution, ("instance", "alpha", "b")),
}


class OwnKernelError(ValueError):
    """The kernel that `load` was given, or not given, does not suit the file."""


class Encoder:
    """Collects in `arrays` those that it meets, once each. `X` is where a user's kernel is sampled."""

    def __init__(self, X: Array) -> None:
        self.arrays: Arrays = {}
        # Pairs at every distance from far apart to very close, so that any change of width shows.
        self.probes = np.vstack([X[:8], X[0] + np.outer(0.25 ** np.arange(8), X[-1] - X[0])])

    def __call__(self, value: Any, name: str) -> Any:
        value = value.item() if isinstance(value, np.generic) else value
        if isinstance(value, float) and not math.isfinite(value):
            return {"type": "float", "value": str(value)}
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, list | tuple):
            return [self(item, f"{name}.{k}") for k, item in enumerate(value)]
        for kind, (cls, fields) in RECORDS.items():
            if isinstance(value, cls):
                record = {field: getattr(value, field) for field in fields}
                record |= {"tol": value.certificate.tol} if isinstance(value, Solution) else {}
                return {"type": kind, **self.each(record, f"{name}.")}
        if isinstance(value, OneClassSolution):  # it does not hold its problem, so its estimator rebuilds it
            return self(value.alpha, f"{name}.alpha")
        if callable(value):
            return self._kernel(value, name)
        return self._array(np.asarray(value), name)

    def each(self, values: dict[str, Any], prefix: str = "") -> dict[str, Any]:
        return {name: self(value, prefix + name) for name, value in values.items()}

    def _kernel(self, given: KernelLike, name: str) -> dict[str, Any]:
        kernel = as_kernel(given)
        if kernel.name:
            return {"type": "kernel", "name": kernel.name, **self.each(kernel.get_params(), f"{name}.")}
        sample = {"points": self.probes, "values": kernel(self.probes, self.probes)}
        label = getattr(given, "__name__", type(given).__name__)
        return {"type": "own kernel", "name": label, **self.each(sample, f"{name}.")}

    def _array(self, array: Any, name: str) -> dict[str, Any]:
        if array.dtype.hasobject:
            raise ValueError(f"{name} cannot be saved: it is not made of numbers or text")
        for known, other in self.arrays.items():
            if other.dtype == array.dtype and np.array_equal(other, array):
                return {"type": "array", "name": known}
        self.arrays[name] = array
        return {"type": "array", "name": name}


class Decoder:
    """`kernel` stands for the user's own, whose code no file holds."""

    def __init__(self, arrays: Arrays, kernel: KernelLike | None) -> None:
        self.arrays, self.kernel, self.kernel_used = arrays, kernel, False

    def __call__(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self(item) for item in value]
        if not isinstance(value, dict):
            return value
        fields = self.each(value)
        match kind := fields.pop("type"):
            case "float":
                return float(fields["value"])
            case "array":
                return self.arrays[fields["name"]]
            case "kernel":
                return named_kernel(fields.pop("name"), **fields)
            case "own kernel":
                return self._own_kernel(**fields)
        return RECORDS[kind][0](**fields)

    def each(self, values: dict[str, Any]) -> dict[str, Any]:
        return {name: self(value) for name, value in values.items()}

    def _own_kernel(self, name: str, points: Array, values: Array) -> KernelLike:
        if self.kernel is None:
            raise OwnKernelError(
                f"was fitted with a kernel of your own, {name}, and a saved model holds no code. "
                "Load it in Python, with load(path, kernel=...)"
            )
        found = as_kernel(self.kernel)(points, points)
        # Far above another machine's rounding, and far below any change that was meant.
        if np.shape(found) != values.shape or not np.abs(found - values).max() <= 1e-9 * np.abs(values).max():
            raise OwnKernelError(
                f"was fitted with another kernel: this one does not give the values of {name}"
            )
        self.kernel_used = True
        return self.kernel
