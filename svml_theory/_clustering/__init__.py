"""Clustering by a fitted surface: three surfaces over one labelling routine."""

from ._clusterers import SVCL, SVMLC, KPCAClustering

__all__ = ["SVCL", "SVMLC", "KPCAClustering"]
