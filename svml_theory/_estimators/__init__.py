"""scikit-learn estimators that fit a surface f = 0 to points."""

from ._base import SurfaceEstimator
from ._baselines import OCSVM, KPCASurface
from ._svml import SVML, CollapseWarning

__all__ = ["OCSVM", "SVML", "CollapseWarning", "KPCASurface", "SurfaceEstimator"]
