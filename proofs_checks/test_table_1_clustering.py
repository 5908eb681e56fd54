"""table-1-clustering: row 0 of Table 1.

Statement. The average ranks are 1.71, 1.93 and 2.36, and Friedman's statistic, 4.5, is not significant.

Assumptions. The number of data sets is not printed, so every number up to 100 is tried. The statistic
has no correction for ties. This checks the figures against each other, not the experiment.
"""

import math
from fractions import Fraction

from scipy import stats

from svml_theory import ranks

from .harness import exact, for_all
from .oracles import ROUNDING_TOL
from .table_1 import MAX_SETS, error_tables, rankings_with_friedman


@for_all(error_tables)
def test_our_friedman_statistic_against_scipy(errors, evidence):
    ours = ranks.friedman(ranks.average_ranks(errors), len(errors))
    expected = stats.friedmanchisquare(*errors.T).statistic
    evidence.close(ours, expected, tol=ROUNDING_TOL, scale=errors.size, what="Friedman")


@exact
def test_some_number_of_data_sets_fits_the_row(evidence):
    fits = [fit for fit in rankings_with_friedman("4.5") if fit.has_ranks("1.71", "1.93", "2.36")]
    assert fits
    for fit in fits:
        assert abs(fit.friedman - Fraction("4.5")) <= Fraction(1, 200)
        assert math.isclose(ranks.friedman([float(rank) for rank in fit.ranks], fit.N), fit.friedman)
    evidence.findings.append(f"of N = 1 to {MAX_SETS} data sets, the row fits {'; '.join(map(str, fits))}")


@exact
def test_it_is_not_significant():
    # With two degrees of freedom, P(χ² > x) = exp(−x/2). And exp(2.25) < 3^2.25 < 20, since 3⁹ < 20⁴.
    assert 3**9 < 20**4
    assert 4.5 < ranks.friedman_critical(3)
    assert math.isclose(ranks.friedman_critical(3), 2 * math.log(20))
