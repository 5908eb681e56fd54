"""Files in and out: users' tables and point clouds, results, and saved models."""

import lazy_loader

# Lazy, so that writing a file does not wait for pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
