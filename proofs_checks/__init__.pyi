from svml_theory.symbolic import Proof as Proof
from svml_theory.symbolic import implies as implies
from svml_theory.symbolic import maximum as maximum
from svml_theory.symbolic import minimum as minimum
from svml_theory.symbolic import norm as norm
from svml_theory.symbolic import parallel as parallel
from svml_theory.symbolic import reals as reals
from svml_theory.symbolic import sqrt as sqrt
from svml_theory.symbolic import total as total
from svml_theory.symbolic import vectors as vectors
from svml_theory.symbolic import where as where

from .harness.decorators import counterexample as counterexample
from .harness.decorators import for_all as for_all
from .harness.decorators import for_all_solved as for_all_solved
from .harness.decorators import theorem as theorem
from .harness.evidence import Evidence as Evidence
from .harness.generated import instances as instances
