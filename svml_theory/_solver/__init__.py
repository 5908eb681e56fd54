"""The fast solver: SVML without duplication, in NumPy and SciPy."""

from .._problem import DEFAULT_TOL, Instance, Solution, warn_unless_certified
from .._support import one_blas_thread, valid
from ._memory import MemoryGuard
from ._rounds import maximise_dual


def solve(instance: Instance, *, tol: float = DEFAULT_TOL, memory_limit_gb: float = 8.0) -> Solution:
    """Solve an instance, with exact zeros off the support and a certificate on the true kernel.

    With m support vectors the time is about n·m + m³ and the memory n + m², so it is m that counts:
    a smooth surface through 100,000 planar points has m near 40.

    Parameters
    ----------
    instance : Instance
    tol : float
        The largest relative gap that counts as optimal. The solver aims 10,000 times lower.
    memory_limit_gb : float
        The default allows a working set of 18,000 rows, that is 9,000 to 18,000 support vectors.

    Raises
    ------
    ValueError
        If a hard margin cannot be met.
    MemoryError
        If the estimated need exceeds `memory_limit_gb`.

    Warns
    -----
    NotCertifiedWarning
        If the answer does not pass `certify`.
    """
    goal = 1e-4 * valid.positive("tol", tol)
    guard = MemoryGuard(instance, valid.positive("memory_limit_gb", memory_limit_gb, or_infinite=True))
    with one_blas_thread():
        solution = Solution(instance, *maximise_dual(instance, goal, guard), tol)
    return warn_unless_certified(solution)
