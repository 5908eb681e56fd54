"""scikit-learn estimators that fit a surface f = 0 to points."""

from ._base import SurfaceEstimator
from ._baselines import OCSVM, KPCASurface
from ._saving import model_bytes
from ._svml import SVML, CollapseWarning
from ._verdict import PoorFitWarning, unjudged

__all__ = [
    "OCSVM",
    "SVML",
    "CollapseWarning",
    "KPCASurface",
    "PoorFitWarning",
    "SurfaceEstimator",
    "model_bytes",
    "unjudged",
]
