"""Text as LaTeX that pdfLaTeX sets without packages. Only harmless mathematics is taken as markup."""

import re
import unicodedata
from contextlib import suppress

from svml_theory._support import latex_text

SIGNS = {
    **dict.fromkeys(("<=", "≤"), r"\le"),
    **dict.fromkeys((">=", "≥"), r"\ge"),
    **dict.fromkeys(("->", "→"), r"\to"),
    **dict.fromkeys(("^2", "²"), "{}^2"),
    **{"≠": r"\ne", "≈": r"\approx", "−": "-", "±": r"\pm", "·": r"\cdot", "×": r"\times", "‖": r"\|"},
    **{"√": r"\surd", "∞": r"\infty", "∈": r"\in", "∇": r"\nabla", "′": "'", "½": "1/2", "₁": "{}_1"},
    **{"⇒": r"\Rightarrow", "⇔": r"\Leftrightarrow", "³": "{}^3", "⁴": "{}^4"},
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
    "mathrm mathbf mathcal hat bar tilde forall exists star ast partial mid sim , ; { }"
)
COMMANDS = {*WORDS.split(), *(sign[1:] for sign in SIGNS.values() if sign.startswith("\\"))}
LONG_WORD = re.compile(r".{1,20}$|.{1,19}[(_,/]|.{1,20}")  # a longer one may break, best after such a sign


def with_mathematics(text: str) -> str:
    parts = MATHEMATICS.split(text)
    return "".join(_mathematics(part) if odd % 2 else as_text(part) for odd, part in enumerate(parts))


def _mathematics(typed: str) -> str:
    """What stood between dollar signs, as mathematics if it is harmless and well formed."""
    from matplotlib.mathtext import MathTextParser

    source = "".join(
        f"{SIGNS[piece]} " if piece in SIGNS and not piece.isascii() else piece for piece in typed
    )
    is_plain = source.isascii() and source.isprintable() and not re.search(r'[%#&"]|\^\^', source)
    if is_plain and set(re.findall(r"\\([a-zA-Z]+|.?)", source)) <= COMMANDS:
        with suppress(ValueError):
            MathTextParser("path").parse(re.sub(r"\\(le|ge|surd)\b", "=", f"${source}$"))  # it lacks these
            return f"${source}$"
    return as_text(f"${typed}$")


def as_text(text: str) -> str:
    """The text as text, with its mathematical signs in a form that pdfLaTeX can set."""
    return " ".join(r"\allowbreak{}".join(map(_signed, LONG_WORD.findall(word))) for word in text.split(" "))


def _signed(text: str) -> str:
    return "".join(map(_piece, SPECIAL.split(text)))


def _piece(piece: str) -> str:
    if piece in SIGNS:
        return rf"\ensuremath{{{SIGNS[piece]}}}"
    return latex_text(piece if piece.isascii() or piece in ACCENTED else f"<U+{ord(piece):04X}>")
