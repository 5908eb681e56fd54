"""table-1-manifold: row 1 of Table 1.

Statement. The average ranks are 1.49, 2.98 and 1.53; Friedman's statistic is 33.09, and Nemenyi's are
−4.82, 0.3 and 5.13.

Assumptions. As for row 0. No number of data sets gives both these ranks and these statistics. The
statistics agree with each other, so the ranks may have been averaged in another way.
"""

import math
from itertools import permutations

import numpy as np
from hypothesis import strategies as st
from scipy import integrate, stats

from svml_theory import ranks

from .harness import exact, for_all
from .oracles import ROUNDING_TOL
from .strategies import between
from .table_1 import MAX_SETS, error_tables, rankings_with_friedman

PRINTED_RANKS, PRINTED_NEMENYI = ("1.49", "2.98", "1.53"), ("-4.82", "0.3", "5.13")


@for_all(error_tables)
def test_nemenyi_is_a_difference_of_ranks_over_its_standard_error(errors, evidence):
    N, k = errors.shape
    variance = np.var([order[0] - order[1] for order in permutations(range(k))]) / N  # if no method is better
    means = (errors.argsort(axis=1).argsort(axis=1) + 1).mean(axis=0)
    expected = np.subtract.outer(means, means) / np.sqrt(variance)
    ours = ranks.nemenyi(ranks.average_ranks(errors), N)
    evidence.close(ours, expected, tol=ROUNDING_TOL, scale=math.sqrt(N), what="Nemenyi")


@for_all(st.tuples(st.integers(2, 10), between(0.01, 0.2)))
def test_its_critical_value_is_that_of_the_range_of_normals(case, evidence):
    k, level = case
    width, x = math.sqrt(2) * ranks.nemenyi_critical(k, level), np.linspace(-12, 12, 2001)
    density = k * stats.norm.pdf(x) * (stats.norm.cdf(x + width) - stats.norm.cdf(x)) ** (k - 1)
    # SciPy integrates the studentized range to about 1e-10.
    evidence.close(1 - integrate.trapezoid(density, x), level, tol=1e-8, scale=1, what="P(range > q)")


@exact
def test_the_statistics_fit_other_ranks_than_those_printed(evidence):
    candidates = list(rankings_with_friedman("33.09"))
    assert not any(fit.has_ranks(*PRINTED_RANKS) for fit in candidates)
    fits = [fit for fit in candidates if fit.has_nemenyi(*PRINTED_NEMENYI)]
    assert fits
    for fit in fits:
        ours = ranks.nemenyi([float(rank) for rank in fit.ranks], fit.N)[np.triu_indices(3, 1)]
        assert ours.round(2).tolist() == [float(z) for z in PRINTED_NEMENYI]
    evidence.findings.append(
        f"of N = 1 to {MAX_SETS} data sets, the statistics fit {'; '.join(map(str, fits))}"
    )


@exact
def test_no_number_of_data_sets_can_fit():
    # Whatever N is, rank 1 − rank 3 is negative as printed, and Nemenyi's statistic for it is positive.
    first, _, third = (int(rank.replace(".", "")) for rank in PRINTED_RANKS)
    assert first + 1 < third  # in hundredths, with room for their rounding
    assert float(PRINTED_NEMENYI[0]) < 0 < float(PRINTED_NEMENYI[1])  # and 1 − 2 fixes the sign convention
