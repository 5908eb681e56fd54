import math

import numpy as np
import pytest
from scipy import stats

from svml_theory import ranks

CRITICAL_VALUES = [
    ranks.friedman_critical,
    ranks.nemenyi_critical,
    lambda k, level=0.05: ranks.critical_difference(k, 10, level),
]


@pytest.mark.parametrize("critical", CRITICAL_VALUES)
@pytest.mark.parametrize("k", [1, 0, -3, 2.5, math.nan, None])
def test_fewer_than_two_methods_are_refused(critical, k):
    with pytest.raises(ValueError, match=r"^k must"):
        critical(k)


@pytest.mark.parametrize("critical", CRITICAL_VALUES)
@pytest.mark.parametrize("level", [0, 1, 5, -0.05, math.nan, "0.05"])
def test_a_level_outside_0_and_1_is_refused(critical, level):
    with pytest.raises(ValueError, match=r"^level must"):
        critical(3, level)


@pytest.mark.parametrize("statistic", [ranks.friedman, ranks.nemenyi])
@pytest.mark.parametrize("wrong", [[[1, 2, 3], [2, 1, 3]], [[1, 2, 3]], [1.0], [], 2.0])
def test_only_a_vector_of_ranks_is_taken(statistic, wrong):
    with pytest.raises(ValueError, match="must be a vector"):
        statistic(wrong, 10)


@pytest.mark.parametrize("level", [0.5, 0.05, 1e-12])
def test_for_two_methods_both_tests_are_the_normal_one(level):
    z = stats.norm.isf(level / 2)
    assert ranks.friedman_critical(2.0, level) == pytest.approx(z**2)
    # At the smallest level, 1 − cdf has 4 digits left.
    assert ranks.nemenyi_critical(np.int64(2), level) == pytest.approx(z, rel=1e-4)


def test_a_level_lost_in_rounding_is_refused():
    with pytest.raises(ValueError, match="at least 1e-12"):
        ranks.nemenyi_critical(3, 1e-17)
