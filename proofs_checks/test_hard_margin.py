"""hard-margin (beyond the slides): the margin is the distance from tφ(c) to (H − H)/2.

H is the convex hull of the φ(x_i), and the margin is assumed to be met.
"""

import numpy as np

from svml_theory.symbolic import implies, parallel, reals, total, vectors

from .definitions.accuracy import w_error
from .definitions.optimum import WITH_A_TUBE, down, hard_kkt, row, s, u, up, w, x, z
from .definitions.oracles import CONIC_TOL, FeatureSpace, nearest_in_half_differences
from .definitions.strategies import generalised, separable_instances, spread_instances
from .harness.decorators import for_all_solved, theorem

normal = vectors("normal")
first, second = reals("first second", "i")
EXAMPLE = WITH_A_TUBE | {"first": [0, 1], "second": [1, 0], "z": (1 / 2,)}
ON_A_LINE = {"rows": 2, "x": [(-1, 0), (1, 0)], "u": (0, 1), "up": [1 / 4] * 2, "down": [1 / 4] * 2, "b": 0}
ON_A_LINE |= {"w": (0, 1), "normal": (0, 1), "z": (0, 1), "first": [1, 0], "second": [1, 0]}


def in_the_set(point, first, second, seen_by):
    """The point is (Σ first·x − Σ second·x)/2 for convex weights, in its inner product with `seen_by`."""
    convex = (first >= 0) & (second >= 0) & (total(first) == 1) & (total(second) == 1)
    return convex & (point @ seen_by == total((first - second) * (x @ seen_by)) / 2)


def note_that_s_is_the_squared_norm(proof):
    upper, lower = row.margins()
    proof.add_up(up * upper + down * lower == up + down)
    proof.note(w @ w == s, s > 0)


def note_that_the_set_lies_within_the_tube(proof):
    upper, lower = row.margins()
    proof.add_up(first * lower + second * upper >= first + second)


@theorem
def test_no_point_is_nearer(proof):
    """No point of (H − H)/2 is nearer to tφ(c) than the margin 1/‖w‖."""
    proof.let(*hard_kkt())
    proof.assume(in_the_set(u - z, first, second, w))  # z leads from that point to the shift
    proof.for_example(**EXAMPLE)
    note_that_the_set_lies_within_the_tube(proof)
    proof.recall(implies(w @ z >= 1, 1 / (w @ w) <= z @ z))
    proof.note(w @ z >= 1)
    proof.conclude(1 / (w @ w) <= z @ z)


@theorem
def test_one_point_is_that_near(proof):
    """The point tφ(c) − w/‖w‖² belongs to (H − H)/2, with the multipliers as its weights."""
    proof.let(*hard_kkt(z))
    proof.for_example(**EXAMPLE)
    note_that_s_is_the_squared_norm(proof)
    proof.conclude(in_the_set(u - w / (w @ w), 2 * down / s, 2 * up / s, z))


def let_the_rows_lie_in_a_plane(proof):
    """Returns the part of the shift along its normal."""
    proof.let(normal @ normal == 1, x @ normal == reals("height"))
    proof.for_example(**ON_A_LINE, height=0)
    note_that_s_is_the_squared_norm(proof)
    proof.add_up((up - down) * (x @ normal) == (up - down) * reals("height"))
    proof.note(w @ normal == s * (u @ normal))
    return (u @ normal) * normal


@theorem
def test_if_the_plane_comes_back(proof):
    """If w is normal to the plane of a sample, that nearest point is the in-plane part of the shift."""
    proof.let(*hard_kkt(normal))
    proof.assume(parallel(w, normal))
    across = let_the_rows_lie_in_a_plane(proof)
    proof.conclude(u - w / (w @ w) == u - across)


@theorem
def test_when_the_plane_comes_back(proof):
    """Conversely, if the in-plane part of the shift lies in (H − H)/2, then w is normal to the plane."""
    proof.let(*hard_kkt(normal))
    across = let_the_rows_lie_in_a_plane(proof)
    proof.assume(in_the_set(u - across, first, second, w))
    note_that_the_set_lies_within_the_tube(proof)
    proof.recall(implies((normal @ normal == 1) & (w @ w <= (w @ normal) ** 2), parallel(w, normal)))
    proof.note(w @ across >= 1, s <= (w @ normal) ** 2)
    proof.conclude(parallel(w, normal))


separable = separable_instances() | spread_instances()


@for_all_solved(separable, general=generalised(separable), supports="test_no_point_is_nearer")
def test_the_margin_is_that_distance(solution, evidence):
    space = FeatureSpace(solution.instance)
    distance = nearest_in_half_differences(space.x[space.prices > 0], space.shift)
    tol = CONIC_TOL + w_error(solution) / solution.w_norm
    evidence.close(1 / solution.w_norm, distance, tol=tol, scale=space.size, what="margin")


@for_all_solved(
    separable_instances(),
    general=generalised(separable_instances()),
    supports="test_when_the_plane_comes_back",
)
def test_the_plane_tilts_by_as_much_as_the_shift_leaves_that_set(solution, evidence):
    space = FeatureSpace(solution.instance)  # the last coordinate is the normal of the sample's plane
    overhang = nearest_in_half_differences(space.x[space.prices > 0, :-1], space.shift[:-1])
    tilt = np.linalg.norm(space.w(solution.alpha)[:-1]) / solution.w_norm**2
    tol = CONIC_TOL + 3 * w_error(solution) / solution.w_norm  # w enters three times
    evidence.close(tilt, overhang, tol=tol, scale=space.size, what="tilt")
