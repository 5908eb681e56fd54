"""Every claim, with the verdict that its file of checks sets out to earn."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Claim:
    id: str
    verdict: str  # holds, conditional, conservative or fails
    note: str  # the assumption or the correction
    proved: bool = False  # whether the verdict rests on exact arithmetic, not on floating point
    from_slides: bool = True

    @property
    def module(self) -> str:
        return "test_" + self.id.replace("-", "_")


CLAIMS = (
    Claim("shifted-kernel", "holds", "(1)-(3) are inner products of the shifted features", proved=True),
    Claim("expansion", "holds", "(4) equals w.phi(x) + b of the primal"),
    Claim(
        "support-count", "conditional", "n+1 counts kernel terms; 2n multipliers can be non-zero", proved=True
    ),
    Claim("proposition-1", "holds", "b' = b - w.c; the plane stays put iff p = 0", proved=True),
    Claim("lemma-1", "conditional", "needs b = 0, or vectors taken from the disc's centre", proved=True),
    Claim("lemma-2", "conditional", "needs b = 0, dim >= 2; R_n^2 = (m + r)^2 + p^2 always", proved=True),
    Claim("bound-7", "conditional", "needs classes that are discs of radius R, shifted apart", proved=True),
    Claim("bound-8", "holds", "equivalent to (7)", proved=True),
    Claim("bound-9", "fails", "(8) gives p(1 - R^2 D^2) <= 2 R^2 D", proved=True),
    Claim("proposition-2", "conservative", "given p > 0, m <= r is necessary and sufficient", proved=True),
    Claim("ocsvm-distance", "holds", "the signed distance to the sphere, positive inside"),
    Claim("svml-distance", "holds", "(3) above, (1)-(2) below, sums over 2n"),
    Claim("table-1-clustering", "holds", "the printed ranks and statistic agree", proved=True),
    Claim("table-1-manifold", "fails", "the statistics fit other ranks than those printed", proved=True),
    Claim("duality", "holds", "the four models share one optimum and meet KKT", from_slides=False),
    Claim("reduced-form", "holds", "the problems without duplication share it too", from_slides=False),
    Claim("tube-regimes", "holds", "the sign of epsilon fixes s", from_slides=False),
    Claim("nu-property", "holds", "|beta|_1 / C counts the points outside the tube", from_slides=False),
    Claim("svr-equivalence", "holds", "w - t s phi(c) solves an epsilon-SVR", from_slides=False),
    Claim("collapse", "holds", "w is never 0; every alpha = C below a threshold", from_slides=False),
    Claim("hard-margin", "holds", "the margin is the distance to (H - H)/2", from_slides=False),
    Claim("small-shift", "holds", "for small t the surface does not depend on c = x_j", from_slides=False),
    Claim("invariance", "holds", "under t -> -t, (K, C) -> (aK, C/a) and row order", from_slides=False),
    Claim(
        "best-shift",
        "holds",
        "the left side of (7) is least at m = 0, p = R^2 D",
        proved=True,
        from_slides=False,
    ),
    Claim("distance-is-gameable", "holds", "a distant c makes (14) vanish on any data", from_slides=False),
)
