"""Mend the seams at which learned normals turn over along one curve or sheet.

Neighbouring sheets prefer to face each other, as the two sides of a solid do. The turns of a spiral
cannot all do so unless the normals turn over somewhere, and there the surface would break.
"""

import numpy as np
from scipy.sparse import coo_array, csgraph
from scipy.spatial import KDTree

from .._support import Array, Indices

AGREE, STEADY = 0.9, 0.6  # cosines: between two normals of a patch, and the mean one with its neighbours'
CLEAR = 0.7  # of the twist across a seam, which is 1 where it is clean and −1 at a fold


def seamless(X: Array, normals: Array, neighbours: int) -> Array:
    """The normals, with whole patches turned over where they meet another back to front."""
    nearest = KDTree(X).query(X, min(3 * neighbours + 1, len(X)))[1]
    i, j = np.repeat(np.arange(len(X)), nearest.shape[1]), nearest.ravel()
    # The normals swing round at a seam, and those rows must not link its two sides.
    steady = _dot(normals, normals[nearest[:, : neighbours + 1]].mean(axis=1)) > STEADY
    agree = (_dot(normals[i], normals[j]) > AGREE) & steady[i] & steady[j]
    links = coo_array((np.ones(agree.sum()), (i[agree], j[agree])), shape=(len(X), len(X)))
    patch = csgraph.connected_components(links, directed=False)[1]

    # From a patch's edge towards its middle; near zero away from the edge.
    own = patch[nearest] == patch[:, None]
    inward = np.einsum("ik,ika->ia", own, X[nearest] - X[:, None])
    large = np.bincount(patch)[patch] >= neighbours
    across = (patch[i] != patch[j]) & large[i] & large[j]
    i, j = i[across], j[across]
    # Two patches hinged at any angle face the same way if their frames (normal, inward) are mirror images.
    twist = _dot(normals[i], normals[j]) * _dot(inward[i], inward[j])
    twist -= _dot(normals[i], inward[j]) * _dot(inward[i], normals[j])
    size = np.linalg.norm(inward[i], axis=1) * np.linalg.norm(inward[j], axis=1)
    return normals * _signs(patch, i, j, twist, size)[:, None]


def _signs(patch: Indices, i: Indices, j: Indices, twist: Array, size: Array) -> Array:
    """Join the patches two at a time, the least twisted first, by what the pairs of rows (i, j) say.

    So a closed shape is joined the long way round, and no single doubtful seam can turn part of it over.
    """
    patch, signs = patch.copy(), np.ones(len(patch))
    while (apart := np.flatnonzero(patch[i] != patch[j])).size:
        ends = np.sort([patch[i[apart]], patch[j[apart]]], axis=0)
        seams, seam = np.unique(ends, axis=1, return_inverse=True)
        excess = np.bincount(seam.ravel(), (twist * signs[i] * signs[j] - CLEAR * size)[apart])
        first, second = seams[:, excess.argmin()]
        if excess.min() > 0:
            signs[patch == second] *= -1
        patch[patch == second] = first
    return signs


def _dot(A: Array, B: Array) -> Array:
    return np.einsum("ia,ia->i", A, B)
