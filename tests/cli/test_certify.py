import json

import numpy as np


def test_certify_accepts_our_multipliers_and_rejects_them_one_percent_off(svml):
    settings = "--C 1000 --sigma 0.9 --shift 0,0"
    svml(f"fit arcs.csv {settings} --save-alpha alpha.csv")
    alpha = np.loadtxt("alpha.csv", skiprows=1)
    np.savetxt("columns.txt", alpha.reshape(2, -1).T)
    np.savetxt("row.csv", alpha[None], delimiter=",")
    np.savetxt("off.txt", 0.99 * alpha)
    for name in ("alpha.csv", "columns.txt", "row.csv"):
        assert svml(f"certify arcs.csv {settings} --alpha {name}")[0] == 0
    status, _, err = svml(f"certify arcs.csv {settings} --alpha off.txt")
    assert status == 1
    assert "not optimal: gap" in err
    assert svml(f"certify arcs.csv {settings} --alpha alpha.csv --b 0")[0] == 1


def test_the_cause_is_printed(svml):
    svml("fit arcs.csv --sigma 0.7 --shift-row 1 --save-alpha alpha.csv")
    line = "certify arcs.csv --shift-row 1 --alpha alpha.csv"
    status, out, err = svml(f"{line} --sigma 0.9")
    assert (status, out.split()[-2:]) == (1, ["cause", "kernel-width"])
    assert "σ = 0.7," in err
    diagnosis = json.loads(svml(f"{line} --json")[1])["diagnosis"]
    assert (diagnosis["cause"], diagnosis["sigma"]) == ("kernel-width", 0.7)
    assert json.loads(svml(f"{line} --sigma 0.7 --json")[1])["diagnosis"]["cause"] is None


def test_multipliers_saved_with_six_digits_are_called_rounded(svml):
    settings = "--C 100000 --sigma 1.1 --shift-row 1"
    svml(f"fit arcs.csv {settings} --save-alpha alpha.csv")
    np.savetxt("short.csv", np.loadtxt("alpha.csv", skiprows=1), fmt="%.6g")
    status, _, err = svml(f"certify arcs.csv {settings} --alpha short.csv")
    assert status == 1
    assert "Diagnosis: rounded:" in err
