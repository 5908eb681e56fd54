"""table-1-clustering: row 0 of Table 1. This checks its figures against each other, not the experiment.

The number of data sets is not printed. Friedman's statistic has no correction for ties.
"""

from scipy import stats

from svml_theory import ranks
from svml_theory.symbolic import approximately

from .definitions.oracles import ROUNDING_TOL
from .definitions.table_1 import (
    MAX_SETS,
    TABULATED,
    N,
    error_tables,
    friedman_critical,
    is_least,
    prints_as,
    ranked,
    rankings_with_friedman,
    rs,
    sv,
    tsf,
)
from .harness.decorators import for_all, once, theorem

RANKS, SUPPORT_RANKS = prints_as(rs, [1.71, 1.93, 2.36]), prints_as(sv, [2.83, 1.67, 1.5])
FRIEDMAN = prints_as([tsf], [4.5])


@theorem
def test_the_ranks_and_the_statistic(proof):
    """As printed: the ranks 1.71, 1.93, 2.36 and Friedman's 4.5 agree, for 21 data sets."""
    proof.assume(N == 21, ranked(rs, 21, {(1, 3, 2): 9, (2, 1, 3): 9, (3, 1.5, 1.5): 3}))
    proof.conclude(RANKS, FRIEDMAN)


@theorem
def test_the_support_vector_ranks(proof):
    """As printed: the sv ranks 2.83, 1.67 and 1.5 fit 21 data sets too."""
    proof.assume(ranked(sv, 21, {(3, 2, 1): 14, (2.5, 1, 2.5): 7}))
    proof.conclude(SUPPORT_RANKS)


@theorem
def test_the_bold_marks(proof):
    """As printed: the bold ranks, rs1 and sv3, are the least, and Friedman's statistic is not significant."""
    proof.assume(TABULATED, RANKS, SUPPORT_RANKS, FRIEDMAN)
    proof.conclude(is_least(rs[0], rs), is_least(sv[2], sv), tsf < friedman_critical)


@for_all(error_tables, supports="test_the_ranks_and_the_statistic")
def test_our_friedman_statistic_against_scipy(errors, evidence):
    ours = ranks.friedman(ranks.average_ranks(errors), len(errors))
    expected = stats.friedmanchisquare(*errors.T).statistic
    evidence.close(ours, expected, tol=ROUNDING_TOL, scale=errors.size, what="Friedman")


@once(supports="test_the_ranks_and_the_statistic")
def test_every_ranking_that_fits_the_row(evidence):
    fits = [fit for fit in rankings_with_friedman(4.5) if fit.meets(RANKS)]
    assert 21 in [fit.N for fit in fits]
    for fit in fits:
        ours = ranks.friedman([float(rank) for rank in fit.ranks], fit.N)
        evidence.close(ours, approximately(tsf, fit.values), tol=ROUNDING_TOL, scale=1, what="Friedman")
    evidence.findings.append(f"of N = 1 to {MAX_SETS} data sets, the row fits {'; '.join(map(str, fits))}")
