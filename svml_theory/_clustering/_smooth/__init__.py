"""The smooth rule: group points by the smooth piece that they lie on, through crossings."""

from ._atlas import Atlas
from ._cloud import Cloud, cloud_of
from ._vote import elected_atlas

__all__ = ["Atlas", "Cloud", "cloud_of", "elected_atlas"]
