"""Which numbers of data sets could have produced the figures printed in Table 1?

With three methods and N data sets, the rank sums are multiples of ½ (ties share ranks) between N and
3N that add up to 6N. The search tries them all, in exact arithmetic. A figure printed to two decimals
matches every value within 0.005 of it; the slides drop trailing zeros, so 4.5 is 4.50.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations

import numpy as np
from hypothesis import strategies as st

from .strategies import seeds

MAX_SETS = 100
HALF_A_DIGIT = Fraction(1, 200)

# Errors without ties, for 3 to 6 methods on 2 to 40 data sets.
error_tables = st.builds(
    lambda N, k, seed: np.random.default_rng(seed).random((N, k)),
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
    def friedman(self) -> Fraction:
        """12N/k(k + 1) · (Σ rank² − k(k + 1)²/4), for k = 3."""
        return self.N * (sum((rank**2 for rank in self.ranks), Fraction(0)) - 12)

    def has_ranks(self, *printed: str) -> bool:
        return all(abs(a - Fraction(b)) <= HALF_A_DIGIT for a, b in zip(self.ranks, printed, strict=True))

    def has_nemenyi(self, *printed: str) -> bool:
        """Each is a difference of ranks times √(N/2). Signed squares keep the comparison rational."""
        return all(
            _signed_square(Fraction(z) - HALF_A_DIGIT)
            <= _signed_square(first - second) * self.N / 2
            <= _signed_square(Fraction(z) + HALF_A_DIGIT)
            for (first, second), z in zip(combinations(self.ranks, 2), printed, strict=True)
        )

    def __str__(self) -> str:
        return f"N = {self.N} (ranks {', '.join(f'{float(rank):.2f}' for rank in self.ranks)})"


def _signed_square(x: Fraction) -> Fraction:
    return x * abs(x)


def rankings_with_friedman(printed: str) -> Iterator[Ranking]:
    """Every ranking of up to MAX_SETS data sets whose Friedman statistic prints so."""
    hundredths = int(Fraction(printed) * 100)
    for N in range(1, MAX_SETS + 1):
        first, second = np.mgrid[2 * N : 6 * N + 1, 2 * N : 6 * N + 1]
        third = 12 * N - first - second
        times_4N = first**2 + second**2 + third**2 - 48 * N**2  # the statistic times 4N, in integers
        fits = (third >= 2 * N) & (third <= 6 * N) & (np.abs(100 * times_4N - 4 * N * hundredths) <= 2 * N)
        for sums in zip(first[fits].tolist(), second[fits].tolist(), third[fits].tolist(), strict=True):
            yield Ranking(N, sums)
