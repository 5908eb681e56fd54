"""Link tiles that continue one another smoothly. The sure links come first, and help to judge the rest."""

import heapq
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ..._support import Indices
from ._sheet import PRICE, Sheet
from ._tiles import Tiles

CANDIDATES = 12  # for each tile
WINDOW, LEAST_WINDOW = 6, 2  # tiles
LEAST_COSINE = np.cos(np.radians(35))  # over more of a turn, heights over a plane are no polynomial
CROWDED = 10.0
SMOOTHEST = -3.0
EMPTY = 12  # a hole that should hold so many points is no chance
ON_SHEET = 3.0  # standard deviations
VOTERS = 6


class Trial(NamedTuple):
    window: int
    kink: float  # the most that passes
    misfit: float
    delay: float


# At a sharp bend only a short stretch fits one sheet. That shows less, so the link waits longer.
TRIALS = Trial(WINDOW, 0.5, 1.6, 0.0), Trial(3, 1.5, 1.8, 1.5), Trial(2, 3.0, 2.5, 3.0)


class Link(NamedTuple):
    doubt: float
    sheet: Sheet


class Links:
    """The links between tiles, and the pieces that they make."""

    def __init__(self, tiles: Tiles) -> None:
        self.tiles, self.tree = tiles, KDTree(tiles.points)
        self.dimension = tiles.tangents.shape[1]
        self.lengths = np.linalg.norm(tiles.centres[:, None] - tiles.centres, axis=2)
        self.made: dict[tuple[int, int], Link] = {}
        self.pieces: Indices = np.arange(len(tiles.members))
        self._linked: list[list[int]] = [[] for _ in tiles.members]
        self._sheets: dict[frozenset[int], Sheet] = {}
        self._candidates = np.argsort(tiles.apart, axis=1)[:, 1 : CANDIDATES + 1]
        self._grow()

    def window(self, start: int, size: int = WINDOW, cosine: float = LEAST_COSINE) -> frozenset[int]:
        """The nearest tiles that links lead to. A piece's other branch at a crossing is not among them."""
        found, newest, queue = {start}, start, list[tuple[float, int]]()
        lengths, cosines = self.lengths[start], self.tiles.cosines[start]
        while len(found) < size:
            for other in self._linked[newest]:
                if other not in found and (cosines[other] > cosine or len(found) < LEAST_WINDOW):
                    heapq.heappush(queue, (lengths[other], other))
            while queue and newest in found:
                newest = heapq.heappop(queue)[1]
            if newest in found:
                break
            found.add(newest)
        return frozenset(found)

    def sheet(self, window: frozenset[int]) -> Sheet:
        if window not in self._sheets:
            self._sheets[window] = self.tiles.sheet(sorted(window))
        return self._sheets[window]

    def faces(self, a: int, b: int) -> bool:
        """Whether a's piece ends at a, on the side of b."""
        steps = self.tiles.centres[[b, *self._linked[a], *self.window(a)]] - self.tiles.centres[a]
        steps = steps @ self.tiles.tangents[a].T
        lengths = np.linalg.norm(steps, axis=1)
        return not (
            steps[1:] @ steps[0] > 0.5 * lengths[0] * np.maximum(lengths[1:], self.tiles.radii[a])
        ).any()

    def _grow(self) -> None:
        tiles = self.tiles
        delays = tiles.apart + CROWDED * np.add.outer(tiles.crowding, tiles.crowding)
        pairs = {(min(a, b), max(a, b)) for a, row in enumerate(self._candidates.tolist()) for b in row}
        queue = sorted((delays[a, b] + SMOOTHEST, a, b) for a, b in pairs)
        while queue:
            _, a, b = heapq.heappop(queue)
            if not self._open(a, b) or not (link := self._judge(a, b)):
                continue
            if queue and delays[a, b] + link.doubt > queue[0][0]:  # to be judged again on what is known then
                heapq.heappush(queue, (delays[a, b] + link.doubt, a, b))
            elif self._covered(a, b, link.sheet) and self._seconded(a, b):
                self.made[a, b] = link
                self._linked[a].append(b)
                self._linked[b].append(a)
                self.pieces[self.pieces == self.pieces[b]] = self.pieces[a]

    def _open(self, a: int, b: int) -> bool:
        A, B = self.window(a, cosine=-1), self.window(b, cosine=-1)
        if self.pieces[a] == self.pieces[b] and (b in A or a in B or (self.dimension > 1 and A & B)):
            return False
        return self.faces(a, b) and self.faces(b, a)

    def _judge(self, a: int, b: int) -> Link | None:
        """The kink is what one sheet through both sides costs more than a sheet for each."""
        for trial in TRIALS:
            A, B = self.window(a, trial.window), self.window(b, trial.window)
            joint = self.sheet(A | B)
            if joint.misfit <= trial.misfit:
                unit = PRICE * joint.across.shape[1] * (self.dimension + 1) / 2
                kink = (joint.cost - self.sheet(A).cost - self.sheet(B).cost) / unit
                if kink <= trial.kink:
                    return Link(max(kink, SMOOTHEST) + trial.delay, joint)
        return None

    def _covered(self, a: int, b: int, sheet: Sheet) -> bool:
        """Whether points lie on the sheet all the way from a to b."""
        tiles, ends = self.tiles, self.tiles.centres[[a, b]]
        noise = ON_SHEET * tiles.noise[[a, b]].max()
        hole = max(self.tree.query(ends, [EMPTY])[0].mean(), noise)
        if self.lengths[a, b] < 2 * hole:
            return True
        near = tiles.points[self.tree.query_ball_point(ends.mean(axis=0), self.lengths[a, b])]
        on_sheet = near[sheet.distances(near) < noise * sheet.across.shape[1] ** 0.5]
        stations = sheet.onto(np.linspace(ends[0], ends[1], 30))
        return bool(KDTree(on_sheet).query(stations)[0].max() <= hole)

    def _seconded(self, a: int, b: int) -> bool:
        """Surfaces meet along a line, so a true link between two of them is not the only one."""
        if self.dimension == 1 or self.pieces[a] == self.pieces[b]:
            return True
        small, large = sorted((np.flatnonzero(self.pieces == self.pieces[tile]) for tile in (a, b)), key=len)
        if len(small) < 3:
            return True
        apart = self.tiles.apart[np.ix_(small, large)]
        voters = np.argsort(self.lengths[np.ix_(small, large)].min(axis=1))[
            : min(VOTERS, len(small) // 2 + 1)
        ]
        links = [self._judge(small[voter], large[apart[voter].argmin()]) for voter in voters]
        return 2 * sum(link is not None and link.doubt < TRIALS[0].kink for link in links) >= len(links)
