"""Conjectures of my own. `svml verify FILE` judges each function here that has a decorator."""

from proofs_checks import for_all_solved, instances, norm, reals, theorem, vectors


# Tested on hundreds of instances. What is not given here is generated: the data, c, t and sigma.
@for_all_solved(instances(kernel="rbf", C=100))
def test_the_margin_is_at_least_this(solution, evidence):
    """The margin 1/||w|| is at least 1/sqrt(4nC)."""
    instance = solution.instance
    assert solution.w_norm**2 <= 4 * instance.n * instance.C


# Proved or refuted by Z3, in every dimension at once. Take the assumption away to see a counterexample.
@theorem
def test_a_shift_moves_a_point_no_further(proof):
    """If K(c, c) = 1, shifting a point by t phi(c) changes w.phi(x) by at most |t| ||w||."""
    w, x, c = vectors("w x c")  # in feature space; w @ x is their inner product
    t = reals("t")
    proof.assume(c @ c == 1)
    proof.conclude(abs(w @ (x + t * c) - w @ x) <= abs(t) * norm(w))
