"""Support Vector Manifold Learning: reference models, a certified solver and estimators."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._certificate import Certificate, certify
    from ._clustering import SVCL, SVMLC, KPCAClustering
    from ._estimators import OCSVM, SVML, CollapseWarning, KPCASurface, Projection
    from ._instance import Instance
    from ._kernels import RBF, Linear, Polynomial
    from ._solution import NotCertifiedWarning, Solution
    from ._solver import solve

__all__ = [
    "OCSVM",
    "RBF",
    "SVCL",
    "SVML",
    "SVMLC",
    "Certificate",
    "CollapseWarning",
    "Instance",
    "KPCAClustering",
    "KPCASurface",
    "Linear",
    "NotCertifiedWarning",
    "Polynomial",
    "Projection",
    "Solution",
    "certify",
    "solve",
]

# Names load on first use, so that `svml --help` does not wait for NumPy, nor `solve` for cvxpy.
_HOMES = {
    "_certificate": ("Certificate", "certify"),
    "_clustering": ("SVMLC", "SVCL", "KPCAClustering"),
    "_estimators": ("SVML", "OCSVM", "KPCASurface", "Projection", "CollapseWarning"),
    "_instance": ("Instance",),
    "_kernels": ("RBF", "Linear", "Polynomial"),
    "_solution": ("NotCertifiedWarning", "Solution"),
    "_solver": ("solve",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f".{module}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
