"""Clustering by a fitted surface: three surfaces over one labelling routine."""

from ._base import SurfaceClusterer
from ._clusterers import SVCL, SVMLC, KPCAClustering
from ._graph import Graph, neighbour_graph
from ._released import Atlas, Frame, Patch, Sheet
from ._sign_rule import linked_edges, linked_pairs

__all__ = [
    "SVCL",
    "SVMLC",
    "Atlas",
    "Frame",
    "Graph",
    "KPCAClustering",
    "Patch",
    "Sheet",
    "SurfaceClusterer",
    "linked_edges",
    "linked_pairs",
    "neighbour_graph",
]
