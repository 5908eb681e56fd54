"""The verification suite, one file a claim, and the means to judge a conjecture of your own.

Run it with ``svml verify`` or ``pytest proofs_checks``, and your own file with ``svml verify FILE``.
"""

import lazy_loader

# The public names are listed in __init__.pyi. They load on first use, so that pytest starts quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
