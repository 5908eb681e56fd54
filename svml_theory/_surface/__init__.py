"""The surface f = 0: its values, gradient and nearest points, its mesh, and how well it follows its rows."""

from ._footprint import Footprint
from ._inspection import Inspection, inspect, mesh_problems
from ._manifold import Manifold
from ._mesh import Mesh
from ._mesh_files import mesh_bytes, writer_for
from ._meshing import check_mesh_options
from ._projection import Projection
from ._quality import Quality, quality_of
from ._surface import Surface
from ._zero_set import ZeroSet

__all__ = [
    "Footprint",
    "Inspection",
    "Manifold",
    "Mesh",
    "Projection",
    "Quality",
    "Surface",
    "ZeroSet",
    "check_mesh_options",
    "inspect",
    "mesh_bytes",
    "mesh_problems",
    "quality_of",
    "writer_for",
]
