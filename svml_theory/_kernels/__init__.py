"""Base kernels K_o."""

from ._all import (
    BUILT_IN,
    RBF,
    Kernel,
    Linear,
    Polynomial,
    blocks,
    diagonal,
    kernel_sum,
    require_positive_semidefinite,
)

__all__ = [
    "BUILT_IN",
    "RBF",
    "Kernel",
    "Linear",
    "Polynomial",
    "blocks",
    "diagonal",
    "kernel_sum",
    "require_positive_semidefinite",
]
