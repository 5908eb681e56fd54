"""Write outline.csv and scan.xyz: shapes of our own with Gaussian noise, not measurements."""

from pathlib import Path

import numpy as np
import trimesh
from skimage.measure import marching_cubes

from svml_theory._support.synthetic import hand

HERE = Path(__file__).parent


def kettlebell(n, noise=0.6):
    """Points on a ball and a ring that melt into one another, in millimetres."""
    step, low = 2.0, -90
    x, y, z = np.mgrid[low:-low:step, low:-low:step, low : -2 * low : step]
    ball = np.sqrt(x**2 + y**2 + z**2) - 62
    ring = np.hypot(np.hypot(x, z - 76) - 46, y) - 15
    vertices, triangles, *_ = marching_cubes(-np.logaddexp(-ball / 5, -ring / 5), 0)
    points, _ = trimesh.sample.sample_surface_even(
        trimesh.Trimesh(low + step * vertices, triangles), n, seed=0
    )
    return points + np.random.default_rng(0).normal(0, noise, points.shape)


np.savetxt(HERE / "outline.csv", hand(700), "%.1f", ",", header="x,y", comments="")

scan = kettlebell(1500) + np.array([410, 265, 62])  # on a table, in the scanner's frame
header = "A generated scan of a kettlebell, written by generate.py\nUnits: mm\nX Y Z"
np.savetxt(HERE / "scan.xyz", scan[np.argsort(scan[:, 2])], "%9.1f", header=header)
