"""Keep BLAS to one thread where the matrices are small."""

from contextlib import AbstractContextManager
from functools import cache

import scipy.linalg  # noqa: F401  (loads SciPy's BLAS, so that the controller finds it)
from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)  # finding the libraries takes milliseconds


def one_blas_thread() -> AbstractContextManager[object]:
    """NumPy and SciPy each bring a thread pool, and alternating between the two can double the time."""
    return _controller().limit(limits=1, user_api="blas")
