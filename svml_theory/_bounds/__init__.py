"""What a fit promises for unseen points."""

from ._bounds import Bounds, bounds

__all__ = ["Bounds", "bounds"]
