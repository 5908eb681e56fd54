"""Every claim's checks can fail: change a few characters of what they check, and they do."""

import inspect
import textwrap
from functools import cached_property
from importlib import import_module

import pytest

from proofs_checks.claims import CLAIMS
from proofs_checks.harness import Evidence, Profile, checks_in
from svml_theory import Instance, Solution, _instance, _solution, geometry, models, ranks, solve
from svml_theory.models import OneClassSolution, _one_class

STATEMENT = None  # for a formula that stands only in its check

# claim, where, which function, the right text, the fault
FAULTS = [
    ("shifted-kernel", Instance, "shifted_gram", "t**2", "t"),
    ("shifted-kernel", Instance, "cross_kernel", "+ np.outer", "- np.outer"),
    ("expansion", Solution, "_w", "self.instance.t * ", ""),
    ("expansion", Solution, "_surface", "self.b", "1.001 * self.b"),
    ("support-count", Solution, "support", "(self.beta)", "(self.beta > 0)"),
    ("proposition-1", geometry, "shift_hyperplane", "- float", "+ float"),
    ("lemma-1", geometry, "farthest_point", "disc_radius(w, b, R)", "R"),
    ("lemma-1", geometry, "c_m", "+ _centre", "- _centre"),
    ("lemma-2", geometry, "enclosing_radius", "disc_radius(w, b, R)", "R"),
    ("lemma-2", geometry, "printed_radius", "c + R *", "c + 1.001 * R *"),
    ("bound-7", geometry, "bound_7_left", ") ** 2", ")"),
    ("bound-8", geometry, "largest_in_plane_shift", "2 * R**2", "2 * R"),
    ("bound-8", geometry, "condition_8", "<= R", "<= 1.001 * R"),
    ("bound-9", geometry, "condition_9", "(R * D) ** 2", "R * D"),
    ("bound-9", geometry, "condition_9", "<= 2", "<= 2.002"),
    ("proposition-2", geometry, "disc_margin", "disc_radius(w, b, R)", "R"),
    ("proposition-2", geometry, "keeps_plane", "disc_radius(w, b, R)", "R / 2"),
    ("ocsvm-distance", _one_class, "one_class_solution", "- 2 * rho", "+ 2 * rho"),
    ("ocsvm-distance", OneClassSolution, "distance", "self.radius", "1.001 * self.radius"),
    ("svml-distance", Solution, "distance", "self.w_norm", "self.w_norm**2"),
    ("svml-distance", Solution, "distance", "/ self", "/ 1.001 / self"),
    ("table-1-clustering", ranks, "friedman", "* 2 /", "* 2.002 /"),
    ("table-1-manifold", ranks, "nemenyi", "np.subtract", "-np.subtract"),
    ("table-1-manifold", ranks, "nemenyi_critical", " / math.sqrt(2)", ""),
    ("duality", models, "kernel_primal", "+ penalty", "+ 1.001 * penalty"),
    ("duality", models, "linear_dual", "(w) / 2", "(w)"),
    ("reduced-form", STATEMENT, "test_the_reduced_primal", "-2 * epsilon", "-epsilon"),
    ("reduced-form", STATEMENT, "test_the_reduced_dual", "2 * n * C", "n * C"),
    ("tube-regimes", Solution, "epsilon", "- 1)", "+ 1)"),
    ("tube-regimes", STATEMENT, "test_the_bound_on_epsilon", "2 * instance.n", "instance.n"),
    ("nu-property", Solution, "epsilon", "float(", "1.001 * float("),
    ("svr-equivalence", Solution, "epsilon", "- 1)", ")"),
    ("svr-equivalence", STATEMENT, "test_no_regression_does_better", "-s * space.x", "s * space.x"),
    ("collapse", _instance, "collapse_threshold", "(1 /", "(1.001 /"),
    ("hard-margin", Solution, "w_norm", "return ", "return 1.001 * "),
    ("small-shift", STATEMENT, "test_the_surface_interpolates_the_constant", "- 1)", "- 1.001)"),
    ("invariance", _solution, "midpoint_intercept", "np.median", "(lambda v: np.sort(v)[len(v) // 2])"),
    ("best-shift", geometry, "best_shift", "R**2 * D,", "R * D,"),
    ("distance-is-gameable", Solution, "_w", "self.instance.c]", "self.instance.X[0]]"),
]


def rewritten(thing, right, wrong):
    """The function, property or check compiled again from its source, decorators and all."""
    function = getattr(thing, "fget", None) or getattr(thing, "func", None) or getattr(thing, "body", thing)
    source = textwrap.dedent(inspect.getsource(function))
    assert source.count(right) == 1, f"{right!r} does not name one place in {function.__name__}"
    defined = {}
    exec(source.replace(right, wrong), function.__globals__, defined)
    return defined[function.__name__]


def first_objection(module):
    for check in checks_in(module).values():
        try:
            check(Evidence(Profile(shrink=False), solver=solve))
        except AssertionError as objection:
            return objection
    return None


def test_every_claim_has_a_fault():
    assert {fault[0] for fault in FAULTS} == {claim.id for claim in CLAIMS}


@pytest.mark.filterwarnings("ignore::svml_theory.NotCertifiedWarning")
@pytest.mark.parametrize("fault", FAULTS, ids=[f"{f[0]}: {f[2]}: {f[4]}" for f in FAULTS])
def test_the_fault_is_caught(fault, monkeypatch):
    claim, owner, name, right, wrong = fault
    module = import_module("proofs_checks.test_" + claim.replace("-", "_"))
    owner = owner or module
    faulty = rewritten(vars(owner)[name], right, wrong)
    if isinstance(faulty, cached_property):
        faulty.__set_name__(owner, name)
    monkeypatch.setattr(owner, name, faulty)

    objection = first_objection(module)
    assert objection is not None
    assert not str(objection).startswith("not optimal"), (
        "the certificate caught it, not the claim's own check"
    )
