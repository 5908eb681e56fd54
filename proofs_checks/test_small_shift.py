"""small-shift (beyond the slides): with a hard margin and a small t, it does not matter which row c is.

G is the Gram matrix, which must be invertible, and a = G⁻¹1/(1ᵀG⁻¹1).
"""

from dataclasses import replace

import numpy as np
from hypothesis import strategies as st

from svml_theory import Solution
from svml_theory.symbolic import all_of, implies, reals, total, vectors

from .definitions.accuracy import w_error
from .definitions.optimum import b, beta, down, epsilon, f, hard_kkt, row, s, u, up, w, x, z
from .definitions.strategies import between, spread_instances
from .harness.decorators import for_all_solved, theorem

v = vectors("v")  # Σ (G⁻¹1)_i φ(x_i), so that v·φ(x_i) = 1 for every row
t, size = reals("t size")  # size is 1ᵀG⁻¹1, which is ‖v‖²
a, e = reals("a e", "i")  # e is 1 for the row that c is, and otherwise 0


@theorem
def test_the_surface(proof):
    """If c = x_j and 0 < t‖e_j − a‖₁ ≤ 1, the surface is Σ (G⁻¹1)_i K_o(x_i,z) = 1, whatever j is."""
    proof.let(*hard_kkt(v), v @ x == 1, size == v @ v, total(a) == 1, v @ w == size * total(a * (x @ w)))
    proof.let(total(e) == 1, all_of(u @ seen_by == t * total(e * (x @ seen_by)) for seen_by in (w, v)))
    proof.assume(t > 0, t * total(abs(e - a)) <= 1)
    proof.for_example(
        rows=1,
        x=[(1,)],
        v=(1,),
        u=(1,),
        w=(1,),
        z=(2,),
        b=-1,
        t=1,
        size=1,
        a=[1],
        e=[1],
        up=[1 / 2],
        down=[1 / 2],
    )
    upper, lower = row.margins()
    proof.add_up(up * upper + down * lower == up + down)
    proof.add_up(beta * (x @ v) == beta)
    proof.add_up(e * (x @ v) == e)
    proof.add_up((e - a) * f <= abs(e - a) * epsilon)
    proof.note(w @ w == s, w @ v == s * t, epsilon >= 0, t * total((e - a) * f) <= epsilon, size > 0)
    proof.recall(implies((w @ v == t * (w @ w)) & (t * (w @ v) >= v @ v), t * w == v))
    proof.note(t * (w @ v) >= v @ v, t * w == v, t * (w @ x) == 1, epsilon == 0, t * b == -1)
    proof.conclude(t * (w @ z + b) == v @ z - 1)


def interpolating_weights(instance):
    return np.linalg.solve(instance.kernel(instance.X, instance.X), np.ones(instance.n))


@st.composite
def small_shifts(draw):
    instance = draw(spread_instances())
    j, weights = draw(st.integers(0, instance.n - 1)), interpolating_weights(instance)
    length = np.abs(np.eye(instance.n)[j] - weights / weights.sum()).sum()
    return replace(instance, c=instance.X[j], t=draw(st.just(1.0) | between(0.01, 1)) / (length or 1))


@for_all_solved(small_shifts(), supports="test_the_surface")
def test_the_surface_interpolates_the_constant(solution, evidence):
    instance = solution.instance
    Z = np.vstack([instance.X, np.random.default_rng(0).uniform(-1, 7, (20, 2))])
    expected = (instance.kernel(Z, instance.X) @ interpolating_weights(instance) - 1) / instance.t
    values = Solution(instance, solution.alpha).decision_function(Z)  # with the midpoint b
    # The error in w enters through φ(z), and through the midpoint by φ(x_i) and tφ(c).
    tol = (2 + instance.t) * w_error(solution) / solution.w_norm
    evidence.close(values, expected, tol=tol, scale=solution.w_norm, what="surface")
