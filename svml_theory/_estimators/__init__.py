"""scikit-learn estimators that fit a surface f = 0 to points."""

from ._base import FITTED, SurfaceEstimator, fit_unjudged
from ._baselines import OCSVM, KPCASurface, NotUniqueWarning
from ._standardized import Standardized
from ._stored import StoredEstimator
from ._svml import SVML, CollapseWarning
from ._verdict import PoorFitWarning

__all__ = [
    "FITTED",
    "OCSVM",
    "SVML",
    "CollapseWarning",
    "KPCASurface",
    "NotUniqueWarning",
    "PoorFitWarning",
    "Standardized",
    "StoredEstimator",
    "SurfaceEstimator",
    "fit_unjudged",
]
