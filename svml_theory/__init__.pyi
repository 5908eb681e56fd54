from ._clustering import SVCL as SVCL
from ._clustering import SVMLC as SVMLC
from ._clustering import KPCAClustering as KPCAClustering
from ._estimators import OCSVM as OCSVM
from ._estimators import SVML as SVML
from ._estimators import CollapseWarning as CollapseWarning
from ._estimators import KPCASurface as KPCASurface
from ._estimators import PoorFitWarning as PoorFitWarning
from ._kernels import RBF as RBF
from ._kernels import InverseMultiquadric as InverseMultiquadric
from ._kernels import Kernel as Kernel
from ._kernels import Linear as Linear
from ._kernels import Polynomial as Polynomial
from ._learned import AutoSVML as AutoSVML
from ._loading import load as load
from ._problem import Certificate as Certificate
from ._problem import Instance as Instance
from ._problem import NotCertifiedWarning as NotCertifiedWarning
from ._problem import Shift as Shift
from ._problem import Solution as Solution
from ._problem import certify as certify
from ._solver import solve as solve
from ._surface import Mesh as Mesh
from ._surface import Projection as Projection
from ._surface import Quality as Quality
from ._surface import Surface as Surface

__version__: str
