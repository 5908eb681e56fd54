"""What an answer means: why it is wrong, or which of the slides' bounds it meets."""

from ._diagnosis import Diagnosis, diagnose

__all__ = ["Diagnosis", "diagnose"]
