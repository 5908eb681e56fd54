"""The learned shift, our own addition to the method: normals, the shift along them, and `AutoSVML`."""

from ._auto import AutoSVML
from ._normals import learn_normals
from ._shift import learned_instance, normal_shift
from ._smoothing import smoothing

__all__ = ["AutoSVML", "learn_normals", "learned_instance", "normal_shift", "smoothing"]
