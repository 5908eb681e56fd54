"""Convex problems in numbers: factors of Gram matrices, calls to cvxpy, and strict bounds on an optimum."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)  # cvxpy is slow to import
