"""Duals in symbols: against the textbooks', with their proofs, and what is refused."""

import shutil
import subprocess
import sys

import pytest

from svml_theory.symbolic import Program, Proof, maximum, norm, reals, total, vectors, where
from tests.program.published import (
    MODELS,
    C,
    D,
    b,
    e,
    epsilon,
    eta,
    half,
    hinge,
    lam,
    n,
    nu,
    other,
    r,
    u,
    v,
    w,
    x,
    xi,
    y,
)

alpha, alpha_star, mu, beta = reals("alpha alpha_star mu beta", "i")
BOX, BALANCE = [alpha >= 0, alpha <= C], total(alpha * y) == 0


def form(weights):
    return total(weights * weights["j"] * (x @ x["j"]), "i j")


def maximise(objective, over, subject_to, *given):
    return Program(maximize=objective, over=over, subject_to=subject_to, given=given)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("svm", "Σ_i α_i − (1/2) Σ_i Σ_j α_i α_j y_i y_j K(x_i, x_j); α_i; Σ_i α_i y_i = 0; 0 ≤ α_i ≤ C"),
        ("one-class", "−(1/2) Σ_i Σ_j α_i α_j K(x_i, x_j); α_i; Σ_i α_i = 1; 0 ≤ α_i ≤ 1/(ν n); ν > 0"),
        (
            "l2-svm",
            "Σ_i α_i − (1/(4 C)) Σ_i α_i² − (1/2) Σ_i Σ_j α_i α_j y_i y_j K(x_i, x_j); α_i; Σ_i α_i y_i = 0; "
            "α_i ≥ 0; C > 0",
        ),
        (
            "nu-svr",
            "Σ_i (α_i − α*_i) r_i − (1/2) Σ_i Σ_j (α_i − α*_i) (α_j − α*_j) K(x_i, x_j); α_i, α*_i; "
            "Σ_i (α_i − α*_i) = 0; 0 ≤ α_i ≤ C/n; 0 ≤ α*_i ≤ C/n; Σ_i (α_i + α*_i) ≤ C ν",
        ),
    ],
)
def test_a_dual_prints_as_in_a_paper(name, text):
    assert "; ".join(line[12:] for line in repr(MODELS[name]().dual()).splitlines()) == text


@pytest.mark.parametrize("name", MODELS)
def test_each_dual_has_only_kernel_values_and_a_certified_proof(name):
    dual = MODELS[name]().dual()
    assert "·" not in repr(dual)
    decision = dual.proof.decide(controls=name in ("svm", "least squares"))
    assert decision and decision.certified and not decision.weaknesses


def test_the_proof_fails_for_a_dual_that_promises_more():
    dual = MODELS["svm"]().dual()
    dual.objective = dual.objective + total(alpha) / 100
    assert dual.proof.decide().basis == "refuted"


@pytest.mark.parametrize(
    ("name", "mine"),
    [
        ("svm", lambda: maximise(total(alpha) - form(alpha * y) / 2, [alpha], [BALANCE, *BOX])),
        (
            "svm",
            lambda: maximise(
                total(alpha) - norm(total(alpha * y * x)) ** 2 / 2,
                [alpha, mu],
                [BALANCE, alpha + mu == C, (alpha >= 0) & (mu >= 0)],
            ),
        ),
        (
            "svm",
            lambda: maximise(
                C * total(beta) - C**2 * form(beta * y) / 2,
                [beta],
                [total(beta * y) == 0, beta >= 0, beta <= 1],
                C > 0,
            ),
        ),
        (
            "svm",
            lambda: maximise(
                total(beta * y) - form(beta) / 2,
                [beta],
                [total(beta) == 0, beta * y >= 0, beta * y <= C],
                y**2 == 1,
            ),
        ),
        (
            "svr",
            lambda: maximise(
                total(r * (alpha_star - alpha) - epsilon * (alpha + alpha_star))
                - form(alpha - alpha_star) / 2,
                [alpha, alpha_star],
                [total(alpha) == total(alpha_star), *BOX, alpha_star >= 0, alpha_star <= C],
            ),
        ),
        (
            "one-class",
            lambda: maximise(-form(alpha) / 2, [alpha], [total(alpha) == 1, alpha >= 0, nu * n * alpha <= 1]),
        ),
        (
            "least squares",
            lambda: maximise(
                total(alpha - alpha**2 / (2 * C)) - form(alpha * y) / 2, [alpha], [BALANCE], C > 0
            ),
        ),
        (
            "kernel ridge",
            lambda: maximise(
                total(2 * lam * beta * r - lam**2 * beta**2) - lam * form(beta), [beta], [], lam > 0
            ),
        ),
    ],
)
def test_a_right_derivation_is_proved(name, mine):
    assert MODELS[name]().check_dual(mine()).basis == "proved"


@pytest.mark.parametrize(
    ("objective", "constraints"),
    [
        (total(alpha) - form(alpha * y), [BALANCE, *BOX]),
        (total(alpha) - form(alpha) / 2, [BALANCE, *BOX]),
        (total(alpha) - form(alpha * y) / 2, BOX),
        (total(alpha) - form(alpha * y) / 2, [BALANCE, alpha >= 0]),
        (total(alpha) - form(alpha * y) / 2, [BALANCE, alpha >= 0, alpha <= C / n]),
        (total(alpha) - form(alpha * y) / 2, [BALANCE, alpha <= C]),
    ],
)
def test_a_wrong_one_is_refuted_on_a_small_instance(objective, constraints):
    decision = MODELS["svm"]().check_dual(maximise(objective, [alpha], constraints))
    assert decision.basis == "refuted" and decision.witness["rows"] <= 4
    assert "the primal's optimum is" in repr(decision)


def test_a_mistake_that_no_small_instance_shows_is_not_proved():
    mine = maximise(
        total(alpha) - form(alpha * y) / 2, [alpha], [BALANCE, *BOX, total(alpha) <= 5 * C], C > 0
    )
    assert MODELS["svm"]().check_dual(mine).basis == "undecided"


def test_two_sets_of_rows_keep_their_own_counts():
    primal = Program(
        minimize=half + total(eta) / total(1, "k") + total(xi),
        over=[w, xi, eta],
        subject_to={
            "alpha": w @ x >= 1 - xi,
            "gamma": w @ other <= eta - 1,
            "mu": xi >= 0,
            "kappa": eta >= 0,
        },
    )
    gamma, dual = reals("gamma", "k"), primal.dual()
    for rows, basis in ((total(1, "k"), "proved"), (total(1, "i"), "refuted")):
        mine = maximise(
            dual.objective, [alpha, gamma], [alpha >= 0, alpha <= 1, gamma >= 0, gamma <= 1 / rows]
        )
        assert primal.check_dual(mine).basis == basis


@pytest.mark.parametrize(("most", "basis"), [(nu, "proved"), (nu / 2, "refuted")])
def test_a_proof_can_assume_the_kkt_conditions(most, basis):
    proof, outside = Proof(), where(xi > 0, 1, 0)
    proof.assume(*MODELS["one-class"]().kkt())
    proof.add_up(outside / (nu * n) <= alpha)
    proof.conclude(total(outside) / n <= most)
    assert proof.decide().basis == basis


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"minimize": half + total(xi**3)}, "not quadratic, because of ξ_i³"),
        ({"minimize": half - total(xi**2)}, "not convex, because of −Σ_i ξ_i²"),
        ({"minimize": half + C * total(xi**2)}, "convex only if C ≥ 0, because of C Σ_i ξ_i²"),
        ({"minimize": half + b * total(xi)}, "not shown to be convex, because of b Σ_i ξ_i"),
        ({"minimize": w @ w + v @ v + 3 * w @ v, "over": [w, v, b, xi]}, "not shown to be convex"),
        ({"minimize": None, "maximize": half}, "not concave, because of ‖w‖²/2"),
        ({"minimize": norm(w) + total(xi)}, "because of ‖w‖: a norm must be squared"),
        ({"minimize": half + total(abs(xi))}, r"because of \|ξ_i\|: give it a variable"),
        ({"minimize": half + total(maximum(0, xi))}, r"because of max\(0, ξ_i\)"),
        ({"minimize": half + 1 / b}, "because of 1/b: only data may divide"),
        ({"minimize": half + xi}, "free index i"),
        (
            {"subject_to": {"alpha": (x - w) @ (x - w) <= b + xi}},
            "alpha is not affine, because of ‖x_i − w‖².*change of variable",
        ),
        ({"subject_to": {"alpha": b * xi >= 1}}, "alpha is not affine, because of b ξ_i"),
        ({"subject_to": {"alpha": b + xi > 1}}, "must compare two sides by <=, >= or =="),
        ({"subject_to": {"alpha": b + xi >= xi["j"]}}, "each pair of rows"),
        ({"subject_to": hinge | {"beta": D >= 0}}, "has no variable"),
        ({"subject_to": hinge | {"C": b >= 0}}, "C names both"),
        ({"subject_to": hinge | {"a*": b >= 0}}, "named after its multiplier"),
        ({"over": [w, b, xi, e]}, "e is in neither"),
        ({"over": [w, 2 * b]}, "must list variables"),
        ({"over": [x]}, "a vector for each row"),
        ({"given": [b > 0]}, "given is for the data"),
        ({"given": [C > 0, C < 0]}, "no data can meet"),
        ({"given": [vectors("C") @ u > 0]}, "C stands for two things"),
        ({"maximize": b}, "either minimize= or maximize="),
    ],
)
def test_what_is_outside_the_class_is_refused_by_its_term(changes, message):
    with pytest.raises(ValueError, match=message):
        Program(**{"minimize": half + C * total(xi), "over": [w, b, xi], "subject_to": hinge} | changes)


def test_a_variable_that_nothing_holds_leaves_no_dual():
    with pytest.raises(ValueError, match="nothing stops b"):
        Program(minimize=half + b, over=[w, b], subject_to={"alpha": w @ x >= 1}).dual()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="it needs TeX")
def test_the_latex_compiles_and_fits_a_column(tmp_path):
    body = "\n".join(
        MODELS[name]().latex() for name in ("svml", "svm+", "multi-task", "slab", "twin", "anchors")
    )
    page = (
        r"\documentclass[twocolumn]{article}\usepackage{amsmath}\begin{document}" + body + r"\end{document}"
    )
    (tmp_path / "page.tex").write_text(page, encoding="ascii")
    log = subprocess.run(
        ["pdflatex", "-halt-on-error", "page.tex"], cwd=tmp_path, capture_output=True, check=True
    )
    assert b"Overfull \\hbox" not in log.stdout


def test_what_latex_gives():
    svm = MODELS["svm"]()
    assert svm.latex().count(r"\begin{align*}") == 3
    assert svm.dual().latex() == svm.latex("dual") == svm.dual()._repr_latex_()
    assert "K(x_{i}, x_{j})" in svm.latex("dual")
    assert r"\zeta_{i} \ge 0" in svm.latex("kkt", names={"xi": r"\zeta"})


def test_the_language_loads_neither_cvxpy_nor_sympy():
    code = "import sys, svml_theory.symbolic; assert not {'cvxpy', 'sympy'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code], check=True)
