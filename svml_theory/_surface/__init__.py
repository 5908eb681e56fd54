"""The surface f = 0: its values, gradient and nearest points, its mesh, and how well it follows its rows."""

from ._inspection import inspect
from ._mesh import Mesh
from ._mesh_files import writer_for
from ._projection import Projection
from ._quality import Quality, quality_of
from ._surface import Surface

__all__ = ["Mesh", "Projection", "Quality", "Surface", "inspect", "quality_of", "writer_for"]
