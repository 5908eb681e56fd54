"""Table 1: its statistics as terms, and a search for the numbers of data sets that could have produced it.

With three methods and N data sets, the rank sums are multiples of ½ (ties share ranks) between N and
3N that add up to 6N. A figure printed to two decimals matches every value within 0.005 of it; the
slides drop trailing zeros, so 4.5 is 4.50. Our copy has lost the bold type, but spaces out the digits of
every figure except rs1, sv3 in row 0 and rs1, tsf, tsn12, tsn23, sv1 in row 1. We read those as bold.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, product
from typing import Any

import numpy as np
from hypothesis import strategies as st
from scipy.stats import rankdata

from svml_theory.symbolic import Formula, Term, all_of, approximately, reals, sqrt

from .strategies import seeds

MAX_SETS = 100
HALF_A_DIGIT = Fraction(1, 200)

N, friedman_critical, nemenyi_critical = reals("N friedman_critical nemenyi_critical")
rs, sv = reals("rs1 rs2 rs3"), reals("sv1 sv2 sv3")  # average ranks, by error and by support vectors
tsf = N * (sum(rank**2 for rank in rs) - 12)
tsn = [(first - second) * sqrt(N / 2) for first, second in combinations(rs, 2)]  # 12, 13 and 23
# The critical values at 5% for three methods, as tables give them.
TABULATED = (
    (5.99 <= friedman_critical)
    & (friedman_critical <= 6)
    & (2.34 <= nemenyi_critical)
    & (nemenyi_critical <= 2.35)
)


def prints_as(figures: Sequence[Term], printed: Sequence[float]) -> Formula:
    return all_of(
        abs(figure - number) <= HALF_A_DIGIT for figure, number in zip(figures, printed, strict=True)
    )


def ranked(averages: Sequence[Term], results: int, counts: Mapping[tuple[float, ...], int]) -> Formula:
    """These are the average ranks of so many results, with each order of the methods as often as given."""
    assert sum(counts.values()) == results and all(tuple(rankdata(order)) == order for order in counts)
    sums = [sum(Fraction(order[method]) * count for order, count in counts.items()) for method in range(3)]
    return all_of(results * average == x for average, x in zip(averages, sums, strict=True))


def is_least(figure: Term, figures: Sequence[Term]) -> Formula:
    return all_of(figure < other for other in figures if other is not figure)


# Errors without ties, for 3 to 6 methods on 2 to 40 data sets.
error_tables = st.builds(
    lambda sets, k, seed: np.random.default_rng(seed).random((sets, k)),
    st.integers(2, 40),
    st.integers(3, 6),
    seeds,
)


@dataclass(frozen=True)
class Ranking:
    N: int
    doubled_sums: tuple[int, int, int]

    @property
    def ranks(self) -> list[Fraction]:
        return [Fraction(doubled, 2 * self.N) for doubled in self.doubled_sums]

    @property
    def values(self) -> dict[str, Any]:
        return {"N": self.N} | {f"rs{method}": rank for method, rank in enumerate(self.ranks, 1)}

    def meets(self, condition: Formula) -> bool:
        return bool(approximately(condition, self.values))

    def __str__(self) -> str:
        return f"N = {self.N} (ranks {', '.join(f'{float(rank):.2f}' for rank in self.ranks)})"


def rankings_with_friedman(printed: float) -> Iterator[Ranking]:
    """Every ranking of up to MAX_SETS data sets whose Friedman statistic prints so."""
    hundredths = round(printed * 100)
    for n in range(1, MAX_SETS + 1):
        first, second = np.mgrid[2 * n : 6 * n + 1, 2 * n : 6 * n + 1]
        third = 12 * n - first - second
        times_4n = first**2 + second**2 + third**2 - 48 * n**2  # the statistic times 4N, in integers
        fits = (third >= 2 * n) & (third <= 6 * n) & (np.abs(100 * times_4n - 4 * n * hundredths) <= 2 * n)
        for sums in zip(first[fits].tolist(), second[fits].tolist(), third[fits].tolist(), strict=True):
            yield Ranking(n, sums)


def can_print_as(printed: Sequence[float], results: int) -> bool:
    """Whether any rank sums of so many results give averages that print so."""
    doubled = range(2 * results, 6 * results + 1)  # x/2N is within 1/200 of a rank, here in integers
    hundredths = [round(100 * rank) for rank in printed]
    near = [[x for x in doubled if abs(100 * x - 2 * results * rank) <= results] for rank in hundredths]
    return any(sum(sums) == 12 * results for sums in product(*near))
