"""table-1-manifold: row 1 of Table 1. This checks its figures against each other, not the experiment."""

import math
from itertools import permutations

import numpy as np
from hypothesis import strategies as st
from scipy import integrate, stats

from svml_theory import ranks
from svml_theory.symbolic import approximately, reals, sqrt

from .definitions.oracles import ROUNDING_TOL
from .definitions.strategies import between
from .definitions.table_1 import (
    MAX_SETS,
    TABULATED,
    N,
    can_print_as,
    error_tables,
    friedman_critical,
    is_least,
    nemenyi_critical,
    prints_as,
    ranked,
    rankings_with_friedman,
    rs,
    sv,
    tsf,
    tsn,
)
from .harness.decorators import for_all, once, theorem

PRINTED_RS, PRINTED_SV = [1.49, 2.98, 1.53], [1.51, 2.38, 2.11]
RANKS, SUPPORT_RANKS = prints_as(rs, PRINTED_RS), prints_as(sv, PRINTED_SV)
FRIEDMAN, NEMENYI = prints_as([tsf], [33.09]), prints_as(tsn, [-4.82, 0.3, 5.13])
CORRECTED_RANKS = prints_as(rs, [1.55, 3, 1.45])


@theorem
def test_no_ranking_fits(proof):
    """Not as printed: for no N do the ranks 1.49, 2.98, 1.53 give Nemenyi's −4.82, 0.3, 5.13."""
    proof.assume(N >= 1, RANKS)
    proof.note(tsn[1] < 0)
    proof.conclude(~NEMENYI)


@theorem
def test_it_is_not_the_sign_alone(proof):
    """It is not one wrong sign: with Friedman's 33.09, those ranks put the second under 0.2 in size."""
    proof.assume(RANKS, FRIEDMAN)
    proof.note(sum(rank**2 for rank in rs) >= 13.38, (0 < N) & (N <= 24), sqrt(N / 2) <= 3.5)
    proof.conclude(abs(tsn[1]) < 0.2)


@theorem
def test_corrected(proof):
    """Corrected: the four statistics are those of 22 data sets with the ranks 1.55, 3.00 and 1.45."""
    proof.assume(N == 22, ranked(rs, 22, {(1, 3, 2): 10, (2, 3, 1): 12}))
    proof.conclude(CORRECTED_RANKS, FRIEDMAN, NEMENYI)


@theorem
def test_the_ranks_fit_twice_as_many(proof):
    """All six printed ranks, rs and sv, fit 44 = 2 × 22 results."""
    proof.assume(ranked(rs, 44, {(1.5, 3, 1.5): 43, (1, 2, 3): 1}))
    proof.assume(ranked(sv, 44, {(1, 3, 2): 29, (3, 1, 2): 10, (1.5, 1.5, 3): 5}))
    proof.conclude(RANKS, SUPPORT_RANKS)


@theorem
def test_the_conclusions_stand(proof):
    """With either ranks, and N from 22 to 100, SVML and KPCA beat OCSVM significantly, and not each other."""
    proof.assume(TABULATED, (22 <= N) & (N <= 100), RANKS | CORRECTED_RANKS)
    proof.note(sum(rank**2 for rank in rs) >= 13.38, (3 <= sqrt(N / 2)) & (sqrt(N / 2) <= 8))
    proof.note(abs(rs[0] - rs[2]) <= 0.11, rs[1] - rs[0] >= 1.4, rs[1] - rs[2] >= 1.4)
    proof.conclude(tsf > friedman_critical)
    proof.conclude(tsn[0] < -nemenyi_critical, abs(tsn[1]) < nemenyi_critical, tsn[2] > nemenyi_critical)


@theorem
def test_the_bold_marks(proof):
    """The bold figures are the least printed ranks, rs1 and sv1, and exactly the significant statistics."""
    friedman, *nemenyi = statistics = reals("tsf tsn12 tsn13 tsn23")
    proof.assume(TABULATED, RANKS, SUPPORT_RANKS, prints_as(statistics, [33.09, -4.82, 0.3, 5.13]))
    significant = [abs(statistic) > nemenyi_critical for statistic in nemenyi]
    proof.conclude(is_least(rs[0], rs), is_least(sv[0], sv), friedman > friedman_critical)
    proof.conclude(significant[0], ~significant[1], significant[2])


@for_all(error_tables, supports="test_corrected")
def test_nemenyi_is_a_difference_of_ranks_over_its_standard_error(errors, evidence):
    sets, k = errors.shape
    variance = (
        np.var([order[0] - order[1] for order in permutations(range(k))]) / sets
    )  # if no method is better
    means = (errors.argsort(axis=1).argsort(axis=1) + 1).mean(axis=0)
    expected = np.subtract.outer(means, means) / np.sqrt(variance)
    ours = ranks.nemenyi(ranks.average_ranks(errors), sets)
    evidence.close(ours, expected, tol=ROUNDING_TOL, scale=math.sqrt(sets), what="Nemenyi")


@for_all(st.tuples(st.integers(2, 10), between(0.01, 0.2)), (3, 0.05), supports="test_the_bold_marks")
def test_its_critical_value_is_that_of_the_range_of_normals(case, evidence):
    k, level = case
    width, x = math.sqrt(2) * ranks.nemenyi_critical(k, level), np.linspace(-12, 12, 2001)
    density = k * stats.norm.pdf(x) * (stats.norm.cdf(x + width) - stats.norm.cdf(x)) ** (k - 1)
    # SciPy integrates the studentized range to about 1e-10.
    evidence.close(1 - integrate.trapezoid(density, x), level, tol=1e-8, scale=1, what="P(range > q)")


@once(supports="test_the_bold_marks")
def test_the_library_has_the_tabulated_critical_values(evidence):
    values = {"friedman_critical": ranks.friedman_critical(3), "nemenyi_critical": ranks.nemenyi_critical(3)}
    assert approximately(TABULATED, values)
    assert math.isclose(ranks.friedman_critical(3), 2 * math.log(20))  # P(χ² > x) = exp(−x/2) here


@once(supports="test_no_ranking_fits")
def test_every_ranking_that_fits_the_statistics(evidence):
    fits = [fit for fit in rankings_with_friedman(33.09) if fit.meets(NEMENYI)]
    assert not any(fit.meets(RANKS) for fit in fits)
    assert any(fit.meets(CORRECTED_RANKS) for fit in fits)  # so the search can find a row that is right
    for fit in fits:
        ours = ranks.nemenyi([float(rank) for rank in fit.ranks], fit.N)[np.triu_indices(3, 1)]
        proved = [approximately(z, fit.values) for z in tsn]
        evidence.close(ours, proved, tol=ROUNDING_TOL, scale=1, what="Nemenyi")
    evidence.findings.append(
        f"of N = 1 to {MAX_SETS} data sets, the statistics fit {'; '.join(map(str, fits))}"
    )


@once(supports="test_the_ranks_fit_twice_as_many")
def test_no_fewer_results_fit_the_ranks(evidence):
    fits = [n for n in range(1, MAX_SETS + 1) if can_print_as(PRINTED_RS, n) and can_print_as(PRINTED_SV, n)]
    assert fits == list(range(44, MAX_SETS + 1))
    evidence.findings.append(f"the six ranks fit no N below 44, and every N from there to {MAX_SETS}")
