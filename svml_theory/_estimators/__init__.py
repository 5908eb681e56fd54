"""scikit-learn estimators that fit a surface f = 0 to points."""

from ._baselines import OCSVM, KPCASurface
from ._projection import Projection
from ._svml import SVML, CollapseWarning

__all__ = ["OCSVM", "SVML", "CollapseWarning", "KPCASurface", "Projection"]
