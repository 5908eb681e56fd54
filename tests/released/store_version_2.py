"""Write the folder version_2. Run it with the package as it was at commit af549f5, and only then."""

import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics.pairwise import laplacian_kernel

import svml_theory as svml
from svml_theory import models
from svml_theory._cli import main

warnings.simplefilter("ignore")
FOLDER = Path(__file__).with_name("version_2")
FOLDER.mkdir(exist_ok=True)
METHODS = ("decision_function", "distance", "predict", "score_samples", "transform")

rng = np.random.default_rng(0)
angles = rng.uniform(0, 2 * np.pi, 60)
X = np.c_[np.cos(angles), np.sin(angles)] + rng.normal(0, 0.02, (60, 2))
Z = X[:12] * rng.uniform(0.7, 1.3, (12, 1))
ball = rng.normal(size=(120, 3))
ball /= np.linalg.norm(ball, axis=1, keepdims=True)
two, weights = np.r_[X, X + 4], rng.integers(0, 3, 60)
along = rng.uniform(-1, 1, (2, 120, 1))
cross = np.r_[along[0] * [1, 1], along[1] * [1, -1]] + rng.normal(0, 0.01, (240, 2))
wires = np.r_[along[0] * [1, 1, 0.5], along[1] * [1, -1, 0]] + rng.normal(0, 0.01, (240, 3))

estimators = {
    "svml": (svml.SVML(t=0.1, shift=[0, 0]).fit(X), Z),
    "svml-weighted": (svml.SVML(kernel="imq", t=0.1, C=np.inf).fit(X[:12], None, weights[:12] + 1), Z),
    "svml-shift": (
        svml.SVML(kernel=svml.Polynomial(2), shift=svml.Shift([[0, 0], [2, 0]], [2, -1])).fit(X),
        Z,
    ),
    "svml-function": (svml.SVML(kernel=laplacian_kernel, t=0.1).fit(X), Z),
    "svml-named": (svml.SVML(t=0.1).fit(pd.DataFrame(X, columns=["east", "north"])), Z),
    "ocsvm": (svml.OCSVM(C=0.2).fit(X), Z),
    "kpca": (svml.KPCASurface(component=3).fit(X), Z),
    "auto": (svml.AutoSVML().fit(X), Z),
    "auto-arc": (svml.AutoSVML(contamination=0.1).fit(X[X[:, 1] > -0.5], None, weights[X[:, 1] > -0.5]), Z),
    "auto-space": (svml.AutoSVML().fit(ball), 1.1 * ball[:12]),
}
for name, (model, _) in estimators.items():
    assert model.quality_  # so that the pickle holds what is cached, as a user's may
    model.save(FOLDER / f"{name}.npz")

# What `svml fit --standardize --save` writes, and a pickle of what `load` makes of it.
table = FOLDER / "rows.csv"
pd.DataFrame(X * [1000, 0.01] + [5, 7], columns=["east", "north"]).to_csv(table, index=False)
for name, options in {"svml-scaled": ["--t", "0.1"], "auto-scaled": ["--auto"]}.items():
    main(["fit", str(table), "--standardize", "--save", str(FOLDER / f"{name}.npz"), *options])
    estimators[name] = svml.load(FOLDER / f"{name}.npz"), Z * [1000, 0.01] + [5, 7]

near_two = np.r_[Z, Z + 4]
clusterers = {
    **{
        f"SVMLC, {rule}": (svml.SVMLC(rule=rule).fit(two), near_two)
        for rule in ("cut", "neighbours", "all-pairs")
    },
    "SVMLC, told": (svml.SVMLC(3).fit(pd.DataFrame(two, columns=["east", "north"])), near_two),
    "SVMLC, smooth": (svml.SVMLC(rule="smooth").fit(cross), cross[::4] * 0.9 + 0.005),
    "SVMLC, smooth in space": (svml.SVMLC(rule="smooth").fit(wires), wires[::4] * 0.9 + 0.005),
    **{
        f"{kind.__name__}, {rule}": (kind(rule=rule).fit(two), near_two)
        for kind in (svml.SVCL, svml.KPCAClustering)
        for rule in ("neighbours", "all-pairs")
    },
}
training = {"SVMLC, smooth": cross, "SVMLC, smooth in space": wires}


def facts(model, points):
    """In plain values, which no later class can change."""
    found = {"points": points, "parameters": {k: repr(v) for k, v in model.get_params(deep=False).items()}}
    found["values"] = {name: getattr(model, name)(points) for name in METHODS if hasattr(model, name)}
    public = {name: value for name, value in vars(model).items() if name[-1] == "_" and name[0] != "_"}
    found["attributes"] = {k: v for k, v in public.items() if isinstance(v, np.ndarray | float | int)}
    f = model.surface_ if isinstance(model.surface_, svml.Surface) else model.surface_.surface_
    found["surface"] = {name: getattr(f, name) for name in ("centres", "weights", "intercept", "X", "tube")}
    if hasattr(model, "solution_"):
        found["alpha"] = model.solution_.alpha
    return found


solution = svml.solve(svml.Instance(X, X[0], 0.1, 100, svml.RBF(0.9), weights))
others = {
    "solution": solution,
    "solution of a model": models.kernel_primal(svml.Instance(X, X[0], 0.1, 10, svml.RBF(0.9))).solve(),
    "sphere": models.sphere_dual(X, 0.2, svml.RBF(0.9)).solve(),
    "surface": solution.surface,
    "mesh": estimators["auto"][0].mesh(resolution=40),
    "quality": estimators["auto"][0].quality_,
    "bounds": svml.bounds(solution),
    "diagnosis": svml.diagnose(solution.instance, solution.alpha / 2, solution.b),
    "unfitted": [svml.AutoSVML(max_rows=500), svml.SVMLC(rule="smooth")],
}
fitted = estimators | clusterers
# Each is pickled alone, so that one that no longer opens does not hide the rest.
stored = {
    "pickles": {name: pickle.dumps(model) for name, (model, _) in fitted.items()},
    "facts": {name: facts(*pair) for name, pair in fitted.items()},
    "training": {name: training.get(name, two) for name in clusterers},
    "others": {name: pickle.dumps(item) for name, item in others.items()},
}
(FOLDER / "objects.pickle").write_bytes(pickle.dumps(stored))
