"""Which columns a command uses, which it finds again in another file, and what becomes of the rest."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from svml_theory import SVML

X = np.random.default_rng(0).normal(size=(12, 2)) * [1, 3]
COLUMNS = {"id": np.arange(12), "label": "p", "x": X[:, 0], "y": X[:, 1]}
pytestmark = pytest.mark.filterwarnings("ignore::svml_theory.PoorFitWarning")


def write(path, columns, header):
    table = pd.DataFrame({name: COLUMNS[name] for name in columns.split(",")})
    table.to_csv(path, index=False, header=header.split(",") if header else False)


@pytest.mark.parametrize(
    ("trained", "chosen", "new", "refusal"),
    [
        (("x,y", "x1,x2"), "", ("y,x", "X2,X1"), None),
        (("x,y", ""), "", ("y,x", "X2,X1"), None),
        (("x,y", ""), "", ("label,x,y", "name,u,v"), None),
        (("y,x", "y,x"), "--columns x,y", ("y,x", ""), None),
        (("y,x", "x2,x1"), "", ("label,y,x", ""), None),
        (("id,x,y", "id,x,y"), "--exclude id", ("id,x,y", ""), None),
        (("id,x,y", "id,x,y"), "--exclude id", ("x,y", ""), None),
        (("x,y", "x1,x2"), "", ("id,x", "id,x1"), "no columns named 'x2'"),
        (("x,y", ""), "", ("id,x", "id,x1"), "no columns named 'x2'"),
        (("x,y", "x1,x2"), "", ("id,x", "id,u"), "no columns named 'x1'"),
        (("id,y,x", "id,y,x"), "--columns x,y", ("x,y", ""), "order"),
        (("label,x,y", "label,x,y"), "", ("x,y,id", ""), "3 numeric columns"),
    ],
)
def test_the_same_rows_are_measured_alike_or_refused(trained, chosen, new, refusal, svml):
    write("a.csv", *trained)
    write("b.csv", *new)
    fit = f"fit a.csv --C 100 {chosen}"
    assert svml(f"{fit} --save model.npz --out fitted.csv")[0] == 0
    for line in ("apply model.npz b.csv --out new.csv", f"{fit} --score b.csv --score-out new.csv"):
        status, _, err = svml(line)
        if refusal:
            assert status == 2 and refusal in err
        else:
            np.testing.assert_allclose(pd.read_csv("new.csv")["f"], pd.read_csv("fitted.csv")["f"], atol=1e-9)


def test_a_model_that_knows_no_file(svml):
    (model := SVML().fit(X)).save("model.npz")
    for new in (("y,x", "X2,X1"), ("x,y", "u,v"), ("label,x,y", "")):
        write("b.csv", *new)
        assert svml("apply model.npz b.csv --out new.csv")[0] == 0
        np.testing.assert_allclose(pd.read_csv("new.csv")["f"], model.decision_function(X), atol=1e-9)
    write("b.csv", "id,x", "id,x1")
    assert "--columns" in svml("apply model.npz b.csv")[2]


def test_a_clouds_other_columns_are_named_and_a_bare_arrays_are_doubted(svml):
    np.savetxt("scan.pts", np.c_[X, X**2], header="12", comments="")
    np.save("scan.npy", np.c_[X, X**2])
    report = json.loads(svml("fit scan.pts --C 100 --json")[1])
    assert (report["columns"], report["unused_columns"]) == (["x1", "x2", "x3"], ["x4"])
    assert "--columns x1,x2,x3" in svml("fit scan.npy --C 100")[2]


def test_an_intensity_is_not_taken_for_a_coordinate_by_its_place(svml):
    np.savetxt("a.txt", np.c_[range(12), X, X[:, 0] ** 2])
    np.savetxt("b.pts", np.c_[X, X**2])
    assert "its coordinates are not where" in svml("fit a.txt --C 100 --exclude x1 --score b.pts")[2]


def test_unused_columns_are_written_as_they_were_but_for_a_decimal_comma(svml):
    rows = [f"{x:.4f};{y:.4f};".replace(".", ",") + "3D-1;1.5D-1;007;1.234;-2,5" for x, y in X]
    Path("a.csv").write_text("\n".join(["x;y;a;b;c;d;e", *rows]))
    assert svml("fit a.csv --C 100 --decimal , --columns x,y --out b.csv")[0] == 0
    first = Path("b.csv").read_text().splitlines()[1]
    assert first.startswith(f"{X[0, 0]:.4f},{X[0, 1]:.4f},3D-1,1.5D-1,007,1.234,-2.5,")
