"""The SVML estimator."""

import warnings
from numbers import Integral
from typing import Any

from .._kernels import RBF, Kernel, Linear, Polynomial
from .._problem import Instance, collapse_threshold
from .._solver import solve
from .._support import Array, valid
from .._surface import Expansion
from ._base import SurfaceEstimator
from ._defaults import central_row, chosen_sigma

SOLVERS = ("fast", "kernel_dual", "kernel_primal", "linear_dual", "linear_primal")


class CollapseWarning(UserWarning):
    """Every multiplier equals C, so the data do not shape the surface."""


class SVML(SurfaceEstimator):
    """Support Vector Manifold Learning: fit a hypersurface f = 0 to points.

    Minimises ½‖w‖² + C Σ max(0, |f(x_i)| − ε, −2ε), where f(x) = w·φ(x) + b and ε = t w·φ(c) − 1.
    With m support vectors a fit takes time of about n·m + m³, and a prediction m for each point.

    Parameters
    ----------
    C : float, default 100
        The price of a point outside the tube; ``math.inf`` allows none.
        Try up to 1e5 for clean data or sharp bends.
    t : float, default 0.01
        The length of the shift. A larger t raises ε, and once ε > 0 there is a tube.
    kernel : {"rbf", "linear", "poly"}, kernel object or callable, default "rbf"
        "poly" is ``Polynomial(degree=2, coef0=1.0)``. Standardise the data for any but "rbf".
    sigma : float, optional
        The width of the "rbf" kernel, in the units of the data. By default their spread,
        the root mean square distance from the mean.
    shift : int or array of shape (d,), optional
        c, as the number of a row or as a vector. By default, the row most like the others.
    solver : {"fast", "kernel_dual", "kernel_primal", "linear_dual", "linear_primal"}, default "fast"
        `svml_theory.solve`, or a reference model.

    Attributes
    ----------
    solution_ : Solution
        The multipliers, b, ε and the certificate; ``solution_.instance`` holds the c and kernel used.
    sigma_ : float or None
        The width used, if the kernel is RBF.
    support_, support_vectors_ : arrays
        The indices of the rows with β ≠ 0, and those rows.
    X_fit_ : array of shape (n, d)
    """

    def __init__(
        self,
        *,
        C: float = 100.0,
        t: float = 0.01,
        kernel: str | Kernel = "rbf",
        sigma: float | None = None,
        shift: Any = None,
        solver: str = "fast",
    ) -> None:
        self.C = C
        self.t = t
        self.kernel = kernel
        self.sigma = sigma
        self.shift = shift
        self.solver = solver

    def _fit(self, X: Array) -> Expansion:
        if self.solver not in SOLVERS:
            raise ValueError(f"solver must be one of {SOLVERS}, not {self.solver!r}")
        instance = self._instance(X)
        if self.solver == "fast":
            self.solution_ = solve(instance)
        else:
            from .. import models  # cvxpy is slow to import

            self.solution_ = getattr(models, self.solver)(instance).solve()
        if instance.C <= (threshold := collapse_threshold(instance)):
            warnings.warn(
                f"Every multiplier equals C = {instance.C:g}, so the data do not shape the surface. "
                f"Raise C well above {threshold:.3g}, or raise t.",
                CollapseWarning,
                stacklevel=3,
            )
        self.sigma_ = instance.kernel.sigma if isinstance(instance.kernel, RBF) else None
        self.support_ = self.solution_.support
        return self.solution_._surface

    def _instance(self, X: Array) -> Instance:
        kernel = self._kernel(X)
        return Instance(X, self._shift(X, kernel), self.t, self.C, kernel)

    def _kernel(self, X: Array) -> Kernel:
        sigma = chosen_sigma(self.sigma, X)
        named: dict[str, Kernel] = {"rbf": RBF(sigma), "linear": Linear(), "poly": Polynomial()}
        if callable(self.kernel):
            return self.kernel
        if not isinstance(self.kernel, str) or self.kernel not in named:
            raise ValueError(f"kernel must be one of {tuple(named)} or a callable, not {self.kernel!r}")
        return named[self.kernel]

    def _shift(self, X: Array, kernel: Kernel) -> Array:
        if self.shift is None:
            return central_row(X, kernel)
        if not isinstance(self.shift, Integral):
            return valid.vector("shift", self.shift, X.shape[1], "one entry for each column of X")
        if not -len(X) <= int(self.shift) < len(X):
            raise ValueError(f"shift is row {self.shift}, but X has only {len(X)} rows")
        return X[int(self.shift)]

    @property
    def _tube(self) -> float:
        epsilon = self.solution_.epsilon
        return epsilon if epsilon > 1e-8 else 0.0  # the solvers leave up to this much of an ε that is zero
