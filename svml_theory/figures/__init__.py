"""The slides' comparisons and the manual's figures, for your own data and at a journal's width."""

from ._catalogue import NAMES, draw, panels, save
from ._catalogue import Drawer as Drawer
from ._catalogue import files_of as files_of

__all__ = ["NAMES", "draw", "panels", "save"]
