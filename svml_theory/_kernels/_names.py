"""The table of short names that the estimators, the command line and saved models share."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._base import Kernel

KERNEL_NAMES = tuple(sorted(path.stem for path in Path(__file__).parent.glob("[a-z]*.py")))


def named_kernel(name: str, /, **parameters: Any) -> "Kernel":
    """The kernel that the file of this name defines."""
    if not isinstance(name, str) or name not in KERNEL_NAMES:
        raise ValueError(f"kernel must be one of {KERNEL_NAMES} or a callable, not {name!r}")
    module = import_module(f".{name}", __package__)
    classes = [value for value in vars(module).values() if isinstance(value, type)]
    (kind,) = [kind for kind in classes if kind.__module__ == module.__name__]
    return kind().with_params(**parameters)
