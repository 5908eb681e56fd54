"""Reference models in cvxpy: for reading, for extending, and for holding other code against."""

from .._problem import OneClassSolution
from ._model import FinishingWarning, Model
from ._one_class import OneClassModel, ocsvm_dual, ocsvm_primal, sphere_dual, sphere_primal
from ._svml import kernel_dual, kernel_primal, linear_dual, linear_primal
from ._variant import Variant, VariantSolution

__all__ = [
    "FinishingWarning",
    "Model",
    "OneClassModel",
    "OneClassSolution",
    "Variant",
    "VariantSolution",
    "kernel_dual",
    "kernel_primal",
    "linear_dual",
    "linear_primal",
    "ocsvm_dual",
    "ocsvm_primal",
    "sphere_dual",
    "sphere_primal",
]
