"""The verdicts as LaTeX tables to \\input. They need no package."""

import re
import unicodedata
from typing import Any

from svml_theory._support import latex_text

from .report import Row, counts, run_of, sections

SIGNS = {
    **dict.fromkeys(("<=", "≤"), r"\le"),
    **dict.fromkeys((">=", "≥"), r"\ge"),
    **dict.fromkeys(("->", "→"), r"\to"),
    **dict.fromkeys(("^2", "²"), "{}^2"),
    **{"≠": r"\ne", "≈": r"\approx", "−": "-", "±": r"\pm", "·": r"\cdot", "×": r"\times", "‖": r"\|"},
    **{"√": r"\surd", "∞": r"\infty", "∈": r"\in", "∇": r"\nabla", "′": "'", "½": "1/2", "₁": "{}_1"},
    **{"ε": r"\varepsilon", "φ": r"\varphi", "λ": r"\lambda", "Λ": r"\Lambda"},
    **{
        letter: "\\" + (str.title if letter.isupper() else str.lower)(unicodedata.name(letter).split()[-1])
        for letter in "αβγδζηθικμνξπρστυχψωΓΔΘΞΠΣΦΨΩ"
    },
}
SPECIAL = re.compile("(" + "|".join(map(re.escape, SIGNS)) + "|[^\0-\x7f])")
ACCENTED = set("àáâãäåæçèéêëìíîïñòóôõöøùúûüýßÀÁÂÄÅÇÈÉÑÓÖØÜćłńśźżčěřšžŁ–—‘’“”")  # LaTeX's own fonts have these


def tables(document: dict[str, Any]) -> str:
    rows = [row for row in document["claims"] if row["verdict"] != "not run"]
    return "".join(_table(title, own, run_of(document)) for title, own in sections(rows))


def _table(title: str, rows: list[Row], run: str) -> str:
    caption = (
        f"{title}, as checked by {run}. P, R and T count the statements that are proved, refuted in exact "
        "arithmetic and merely tested; the basis is exact if none is merely tested."
    )
    lines = [
        r"\begin{table}[htbp]",
        r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{_text(caption)}}}",
        r"\smallskip",
        r"\begin{tabular}{p{0.2\linewidth}llrrrp{0.36\linewidth}}",
        r"\hline",
        r"Claim & Verdict & Basis & P & R & T & Assumption or correction \\",
        r"\hline",
        *map(_line, rows),
        r"\hline",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _line(row: Row) -> str:
    name, note = (
        rf"\raggedright {_text(text)}" for text in (row.get("conjecture") or row["id"], row["note"])
    )
    return (
        " & ".join([name, row["verdict"], row["basis"], *map(str, counts(row)), note]) + r" \tabularnewline"
    )


def _text(text: str) -> str:
    """The text as text, with its mathematical signs in a form that pdfLaTeX can set."""
    return "".join(map(_piece, SPECIAL.split(text)))


def _piece(piece: str) -> str:
    if piece in SIGNS:
        return rf"\ensuremath{{{SIGNS[piece]}}}"
    return latex_text(piece if piece.isascii() or piece in ACCENTED else f"<U+{ord(piece):04X}>")
