"""Write a folder of generated shapes, for benchmarks/shapes.py and benchmarks/outliers.py.

    python -m benchmarks.make_shapes FOLDER [--seed N] [--only NAME ...]

They have thin parts, corners, holes, several components and open ends. AutoSVML's constants were
chosen on them. The seed changes the samples, and not the shapes.
"""

import argparse
from collections.abc import Callable
from functools import partial, reduce
from pathlib import Path

import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import TextPath
from scipy.spatial import Delaunay
from skimage.measure import marching_cubes

from svml_theory._support import Array, spread, synthetic

from .shape_scores import NOISE, Shape

Solid = Callable[[Array], Array]  # negative inside, and near its skin about the distance to it
ALONG = np.linspace(0, 1, 1001)


def polylines(*lines: Array) -> Shape:
    vertices = np.vstack(lines)
    starts = np.setdiff1d(np.arange(len(vertices)), np.cumsum([len(line) for line in lines]) - 1)
    starts = starts[(vertices[starts] != vertices[starts + 1]).any(axis=1)]
    return Shape(vertices, np.c_[starts, starts + 1])


def polar(radius: Array | float, turns: float = 1.0, centre: tuple[float, float] = (0, 0)) -> Array:
    angle = 2 * np.pi * turns * ALONG
    return np.c_[radius * np.cos(angle), radius * np.sin(angle)] + centre


def letters(text: str, family: str, weight: str) -> Shape:
    font = FontProperties(family=f"DejaVu {family}", weight=weight)
    return polylines(*map(np.asarray, TextPath((0, 0), text, size=1000, prop=font).to_polygons()))


def limb(start: tuple[float, ...], end: tuple[float, ...], thick: float, thin: float) -> Solid:
    def solid(Z: Array) -> Array:
        offsets, axis = Z - start, np.subtract(end, start)
        along = (offsets @ axis / (axis @ axis)).clip(0, 1)
        return np.linalg.norm(offsets - along[:, None] * axis, axis=1) - thick - along * (thin - thick)

    return solid


def egg(centre: tuple[float, ...], radii: tuple[float, ...]) -> Solid:
    return lambda Z: (np.linalg.norm((Z - centre) / radii, axis=1) - 1) * min(radii)


def box(centre: tuple[float, ...], halves: tuple[float, ...]) -> Solid:
    return lambda Z: (np.abs(Z - centre) - halves).max(axis=1)


def ring(centre: tuple[float, ...], axis: int, radius: float, thick: float) -> Solid:
    def solid(Z: Array) -> Array:
        across = np.linalg.norm(np.delete(Z - centre, axis, axis=1), axis=1)
        return np.hypot(across - radius, Z[:, axis] - centre[axis]) - thick

    return solid


def skin(*parts: Solid, less: tuple[Solid, ...] = (), blend: float = 0.03, mirrored: bool = False) -> Shape:
    """Of the union of the parts, which lie in the cube of half-side 1.2, with the solids `less` cut out."""
    side = np.linspace(-1.2, 1.2, 128)
    Z = np.stack(np.meshgrid(side, side, side, indexing="ij"), axis=-1).reshape(-1, 3)
    if mirrored:
        Z[:, 1] = np.abs(Z[:, 1])
    union = -blend * reduce(np.logaddexp, (-part(Z) / blend for part in parts))
    values = reduce(np.maximum, (-hole(Z) for hole in less), union)
    vertices, triangles, *_ = marching_cubes(values.reshape((len(side),) * 3), 0, allow_degenerate=False)
    return Shape(vertices.astype(float), triangles)


def beast() -> Shape:
    body = egg((0, 0, 0.1), (0.65, 0.28, 0.32)), limb((0.5, 0, 0.2), (0.8, 0, 0.45), 0.17, 0.12)
    head = (
        limb((0.8, 0, 0.47), (1.03, 0, 0.35), 0.13, 0.07),
        limb((0.78, 0.08, 0.55), (0.74, 0.22, 0.7), 0.04, 0.02),
    )
    legs = (limb((x, 0.16, 0), (1.1 * x, 0.18, -0.65), 0.11, 0.05) for x in (-0.42, 0.38))
    return skin(*body, *head, *legs, limb((-0.62, 0, 0.25), (-0.85, 0, -0.2), 0.03, 0.025), mirrored=True)


def doll() -> Shape:
    body = egg((0, 0, 0), (0.25, 0.3, 0.42)), egg((0, 0, 0.62), (0.27, 0.3, 0.27))
    ear, nose = egg((0, 0.48, 0.75), (0.045, 0.24, 0.26)), egg((0.28, 0, 0.6), (0.08, 0.05, 0.05))
    arm = limb((0, 0.25, 0.22), (0.15, 0.75, 0), 0.09, 0.06)
    leg = limb((0, 0.14, -0.3), (0, 0.2, -0.85), 0.13, 0.08), egg((0.1, 0.2, -0.9), (0.2, 0.1, 0.06))
    return skin(*body, ear, nose, arm, *leg, mirrored=True)


def pot() -> Shape:
    body, knob = egg((0, 0, 0), (0.6, 0.6, 0.45)), egg((0, 0, 0.52), (0.1, 0.1, 0.06))
    spout, handle = limb((0.5, 0, -0.1), (1, 0, 0.35), 0.13, 0.05), ring((-0.68, 0, 0.03), 1, 0.24, 0.045)
    return skin(body, knob, spout, handle, less=(box((0, 0, -1), (1, 1, 0.63)),), blend=0.015)


def rock() -> Shape:
    rng = np.random.default_rng(0)
    places = rng.normal(size=(40, 3))
    places *= (0.62, 0.5, 0.7) / np.linalg.norm(places, axis=1, keepdims=True)
    bumps = [egg(tuple(place), tuple(rng.uniform(0.06, 0.2, 3))) for place in places]
    return skin(egg((0, 0, 0), (0.65, 0.52, 0.72)), *bumps[:25], less=tuple(bumps[34:]))


def bracket() -> Shape:
    parts = box((0, 0, -0.3), (0.9, 0.55, 0.14)), box((-0.65, 0, 0.1), (0.25, 0.55, 0.5))
    rib = box((0, 0, -0.05), (0.5, 0.09, 0.2))
    holes = limb((-2, 0, 0.3), (-0.4, 0, 0.3), 0.17, 0.17), limb((0.9, 0.55, -2), (0.9, 0.55, 2), 0.35, 0.35)
    return skin(*parts, rib, less=holes, blend=0.001)


def wedge() -> Shape:
    scoop, step = limb((0.6, -2, 0.9), (0.6, 2, 0.9), 0.95, 0.95), box((-0.7, 0.6, 0.5), (0.5, 0.4, 0.45))
    return skin(box((0, 0, 0), (0.85, 0.6, 0.45)), less=(scoop, step), blend=0.001)


def cage() -> Shape:
    return skin(*(ring((0, 0, 0), axis, 0.8, 0.14) for axis in range(3)))


def links() -> Shape:
    rings = ring((-0.3, 0, 0), 2, 0.55, 0.17), ring((0.3, 0, 0), 1, 0.55, 0.17)
    return skin(*rings, egg((0.6, 0.75, 0), (0.25, 0.25, 0.25)), blend=0.001)


def sheet() -> Shape:
    """Wavy and open, with a round hole."""
    x, y = np.mgrid[-1:1:80j, -0.8:0.8:64j].reshape(2, -1)
    triangles = Delaunay(np.c_[x, y]).simplices
    triangles = triangles[(np.hypot(x - 0.3, y)[triangles] > 0.3).all(axis=1)]
    return Shape(np.c_[x, y, 0.25 * np.sin(3 * x) * np.cos(2 * y)], triangles)


def bowl() -> Shape:
    whole = skin(egg((0, 0, 0), (1, 0.7, 0.6)), egg((0.2, 0, -0.55), (0.3, 0.2, 0.25)))
    return Shape(whole.vertices, whole.cells[(whole.vertices[whole.cells, 2] < 72).all(axis=1)])


def hand() -> Shape:
    return polylines(synthetic.hand(2000, noise=0))


def star() -> Shape:
    corners = np.exp(2j * np.pi * np.arange(15) / 14) * np.resize([1, 0.42], 15)
    return polylines(np.c_[corners.real, corners.imag])


def gear() -> Shape:
    teeth = 1 + 0.12 * np.clip(3 * np.sin(24 * np.pi * ALONG), -1, 1)
    return polylines(polar(teeth), polar(0.3), polar(0.12, centre=(0.58, 0)))


def spider() -> Shape:
    """Its legs taper to about the width of the noise."""
    return polylines(polar(0.45 + 0.7 * np.sin(6 * np.pi * ALONG**1.2) ** 120) * (1.3, 1))


SHAPES: dict[str, tuple[Callable[[], Shape], int]] = {
    "ampersand": (partial(letters, "&", "Serif", "bold"), 1000),
    "letter-g": (partial(letters, "g", "Sans", "normal"), 1000),
    "letter-r": (partial(letters, "R", "Serif", "normal"), 1000),
    **{make.__name__: (make, 1000) for make in (gear, hand, spider, star)},
    "arcs": (lambda: polylines(polar(1, 0.4), polar(0.7, 0.6, (0.3, -0.2)), polar(0.3, 0.7)), 300),
    "coil": (lambda: polylines(polar(0.15 + ALONG, 2.6)), 300),
    "wave": (lambda: polylines(np.c_[3 * ALONG, 0.5 * np.sin(16 * ALONG**1.5)]), 300),
    **{
        make.__name__: (make, 2000)
        for make in (beast, bowl, bracket, cage, doll, links, pot, rock, sheet, wedge)
    },
}


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", choices=SHAPES, metavar="NAME")
    options = parser.parse_args(arguments)
    options.folder.mkdir(parents=True, exist_ok=True)
    for name in options.only or SHAPES:
        make, rows = SHAPES[name]
        shape = make()
        points = shape.sample(20_000)
        shape = Shape((shape.vertices - points.mean(axis=0)) / spread(points), shape.cells)
        X, path = shape.sample(rows, NOISE, seed=options.seed), options.folder / f"{name}.csv"
        np.savetxt(path, X, fmt="%.5f", delimiter=",", header=",".join("xyz"[: X.shape[1]]), comments="")
        np.savez_compressed(path.with_suffix(".npz"), vertices=shape.vertices, cells=shape.cells)


if __name__ == "__main__":
    main()
