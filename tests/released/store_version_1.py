"""Write version_1.pickle. Run it with the package as it was at commit dcbc1d0, and only then."""

import pickle
from pathlib import Path

import numpy as np
from sklearn.metrics.pairwise import laplacian_kernel

import svml_theory as svml
from svml_theory import models

rng = np.random.default_rng(0)
angles = rng.uniform(0, 2 * np.pi, 24)
X = np.c_[np.cos(angles), np.sin(angles)] + rng.normal(0, 0.03, (24, 2))
two, Z = np.r_[X, X + 4], rng.uniform(-1, 1, (4, 2))
solution = svml.solve(svml.Instance(X, X[0], 0.1, 100, svml.RBF(0.9)))
objects = {
    "solution": solution,
    "solution of a model": models.linear_dual(svml.Instance(X, X[0], 0.1, 10, svml.Linear())).solve(),
    "sphere": models.sphere_dual(X, 0.2, svml.RBF(0.9)).solve(),
    "SVML": svml.SVML(t=0.1, shift=[0, 0]).fit(X),
    "SVML, polynomial": svml.SVML(kernel=svml.Polynomial(2), t=0.1, shift=[0, 0]).fit(X),
    "SVML, function": svml.SVML(kernel=laplacian_kernel, t=0.1).fit(X),
    "OCSVM": svml.OCSVM().fit(X),
    "KPCASurface": svml.KPCASurface(component=3).fit(X),
    "SVMLC": svml.SVMLC(n_clusters=2).fit(two),
    "SVCL": svml.SVCL().fit(two),
    "KPCAClustering": svml.KPCAClustering().fit(two),
}
values = {}
for name, item in objects.items():
    methods = [method for method in ("decision_function", "distance", "predict") if hasattr(item, method)]
    values[name] = {method: getattr(item, method)(np.r_[Z, Z + 4]).tolist() for method in methods}
stored = {
    "X": two,
    "Z": np.r_[Z, Z + 4],
    "objects": objects,
    "values": values,
    "projection": objects["SVML"].project(Z),
    "certificate": svml.certify(solution.instance, solution.alpha, solution.b),
    "unfitted": svml.SVML(C=500.0),
}
Path(__file__).with_name("version_1.pickle").write_bytes(pickle.dumps(stored))
