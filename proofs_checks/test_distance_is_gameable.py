"""distance-is-gameable (beyond the slides).

Statement. The distance (14) can be near zero for every point, even of uniform noise. So it cannot
rank or tune models on its own.

Assumptions. The RBF kernel, a shift c far from the data, and 2nCt² ≥ 1.
"""

from dataclasses import replace

import numpy as np
from hypothesis import strategies as st

from svml_theory import Solution
from svml_theory._support import synthetic

from .accuracy import w_error
from .harness import for_all_solved
from .strategies import SLIDES_SETTINGS, instances, powers_of_ten, rbf_kernels


def gamed(instance, surplus):
    far = np.full(instance.X.shape[1], 1 + 10 * instance.kernel.sigma)  # K(x, c) < 1e-21 on the data
    return replace(instance, c=far, C=surplus / (2 * instance.n * instance.t**2))


@for_all_solved(st.builds(gamed, instances(rbf_kernels), powers_of_ten(0, 2)))
def test_uniform_noise_lies_on_the_surface(solution, evidence):
    noise = np.random.default_rng(0).uniform(-1, 1, (50, solution.instance.X.shape[1]))
    distances = Solution(solution.instance, solution.alpha).distance(noise)  # with the midpoint b
    # The optimum is w = φ(c)/t and b = 0. The error in w enters through φ(z) and through b.
    tol = (2 + abs(solution.instance.t)) * w_error(solution) / solution.w_norm
    evidence.close(distances, 0, tol=tol, scale=1, what="distance of noise")


@for_all_solved(st.just(SLIDES_SETTINGS[0]))
def test_that_beats_a_surface_which_follows_the_data(honest, evidence):
    held_out = synthetic.circle(200, seed=1)
    useless = evidence.solve(gamed(honest.instance, 2))
    assert useless.distance(held_out).mean() < honest.distance(held_out).mean()
