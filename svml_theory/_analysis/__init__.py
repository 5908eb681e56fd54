"""What an answer means: why it is wrong, or which of the slides' bounds it meets."""

from ._bounds import Bounds, bounds
from ._diagnosis import Diagnosis, diagnose

__all__ = ["Bounds", "Diagnosis", "bounds", "diagnose"]
