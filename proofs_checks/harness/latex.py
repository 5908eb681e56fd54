"""The verdicts as LaTeX tables to \\input. They need no package."""

import re
import unicodedata
from contextlib import suppress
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
MATHEMATICS = re.compile(r"\$([^$\s](?:[^$]*[^$\s])?)\$(?!\d)")  # as in Markdown, so "$5 or $6" is text
# What a user's mathematics may call for. Anything else, such as \input, makes it text.
WORDS = (
    "epsilon phi ell sum prod frac sqrt leq geq neq max min exp log left right langle rangle top ldots "
    "mathrm mathbf mathcal hat bar tilde forall exists Rightarrow star ast partial mid sim , ; { }"
)
COMMANDS = {*WORDS.split(), *(sign[1:] for sign in SIGNS.values() if sign.startswith("\\"))}
LONG_WORD = re.compile(r"[^\s]{1,12}")  # a longer one may break at the end of a line
TABLE_CHARACTERS = 2400  # of notes and statements, which fit a page of either layout with room to spare
LEAST_CHARACTERS = 60  # that a row counts for, since it takes a line


def tables(document: dict[str, Any]) -> str:
    rows = [row for row in document["claims"] if row["verdict"] != "not run"]
    return "".join(
        _table(title + " (continued)" * bool(number), page, run_of(document))
        for title, own in sections(rows)
        for number, page in enumerate(_pages(own))
    )


def _pages(rows: list[Row]) -> list[list[Row]]:
    pages, used = list[list[Row]](), 0
    for row in rows:
        size = max(len(row.get("conjecture", "")), len(row["note"]), LEAST_CHARACTERS)
        if not pages or used + size > TABLE_CHARACTERS:
            pages, used = [*pages, []], 0
        pages[-1].append(row)
        used += size
    return pages


def _table(title: str, rows: list[Row], run: str) -> str:
    caption = (
        f"{title}, as checked by {run}. P, R and T count the statements that are proved, refuted in exact "
        "arithmetic and merely tested; the basis is exact if none is merely tested. C counts the proofs that "
        "have a checked certificate; the others rest on Z3."
    )
    is_ours = "conjecture" not in rows[0]
    remarks = "Assumption or correction" if is_ours else "Evidence"
    # The other columns take at most 21 em, and these two share what is left.
    first, last = (
        rf"p{{\dimexpr(\linewidth-21em)*{share}/100\relax}}" for share in ((36, 64) if is_ours else (50, 50))
    )
    lines = [
        r"\begin{table*}[tp]",  # as wide as the page, in one column or two
        r"\centering\footnotesize\setlength{\tabcolsep}{0.4em}",
        rf"\caption{{{_text(caption)}}}",
        r"\smallskip",
        rf"\begin{{tabular}}{{@{{}}{first}p{{5.5em}}lrrrr{last}@{{}}}}",
        r"\hline",
        rf"Claim & Verdict & Basis & P & C & R & T & {remarks} \\",
        r"\hline",
        *map(_line, rows),
        r"\hline",
        r"\end{tabular}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _line(row: Row) -> str:
    name = _with_mathematics(row["conjecture"]) if "conjecture" in row else latex_text(row["id"])
    note = "; ".join([row["note"], *row["findings"] * ("conjecture" in row)])
    verdict = rf"\raggedright {row['verdict']}" if " " in row["verdict"] else row["verdict"]
    cells = [
        rf"\raggedright {name}",
        verdict,
        row["basis"],
        *map(str, counts(row)),
        rf"\raggedright {_text(note)}",
    ]
    return " & ".join(cells) + r" \tabularnewline"


def _with_mathematics(text: str) -> str:
    parts = MATHEMATICS.split(text)
    return "".join(_mathematics(part) if odd % 2 else _text(part) for odd, part in enumerate(parts))


def _mathematics(typed: str) -> str:
    """What stood between dollar signs, as mathematics if it is harmless and well formed."""
    from matplotlib.mathtext import MathTextParser

    source = "".join(
        f"{SIGNS[piece]} " if piece in SIGNS and not piece.isascii() else piece for piece in typed
    )
    is_plain = source.isascii() and source.isprintable() and not re.search(r'[%#&"]|\^\^', source)
    if is_plain and set(re.findall(r"\\([a-zA-Z]+|.?)", source)) <= COMMANDS:
        with suppress(ValueError):
            MathTextParser("path").parse(f"${source}$")
            return f"${source}$"
    return _text(f"${typed}$")


def _text(text: str) -> str:
    """The text as text, with its mathematical signs in a form that pdfLaTeX can set."""
    return " ".join(r"\allowbreak{}".join(map(_signed, LONG_WORD.findall(word))) for word in text.split(" "))


def _signed(text: str) -> str:
    return "".join(map(_piece, SPECIAL.split(text)))


def _piece(piece: str) -> str:
    if piece in SIGNS:
        return rf"\ensuremath{{{SIGNS[piece]}}}"
    return latex_text(piece if piece.isascii() or piece in ACCENTED else f"<U+{ord(piece):04X}>")
