"""What a fit promises for unseen points: two guarantees that hold, and the slides' bound."""

from ._band import Band, band, rank_for
from ._bounds import Bounds, bounds
from ._risk import NoGuarantee, Risk, risk

__all__ = ["Band", "Bounds", "NoGuarantee", "Risk", "band", "bounds", "rank_for", "risk"]
