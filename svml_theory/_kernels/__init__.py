"""Base kernels K_o. Each file without an underscore holds one kernel, and gives it its short name.

To build one in, add such a file, with a subclass of `Kernel` whose parameters have defaults.
"""

import lazy_loader

# Lazy, so that the command line can list the names without loading NumPy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
