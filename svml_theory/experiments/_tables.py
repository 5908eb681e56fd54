"""A summary in the form of Table 1, for the terminal and for LaTeX."""

from collections.abc import Iterator
from typing import Any

from .. import ranks
from .._support import latex_text
from ._summary import COLUMNS

Row = dict[str, Any]

NAMES = {"error": "error", "ari": "adjusted Rand index", "distance": "distance", "auc": "separation (AUC)"}


def as_text(summary: dict[str, Any]) -> str:
    """The table that ``svml compare`` prints, from what `compare` returns or ``summary.json`` holds."""

    def line(name: str, row: Row) -> str:
        cells = ("-" if row[key] is None else f"{row[key]:.2f}" for key in COLUMNS)
        means = ("-" if mean is None else f"{mean:.3g}" for mean in row.get("means", ()))
        return f"{name:<33}" + "".join(map("{:>7}".format, cells)) + "".join(map("{:>10}".format, means))

    header = (
        " " * 33 + "".join(f"{key:>7}" for key in COLUMNS) + "".join(f"{f'mean{k}':>10}" for k in (1, 2, 3))
    )
    lines = [f"Data sets: {len(summary['datasets'])}, at most {summary['protocol']['max_rows']} rows each"]
    for heading, rows in _parts(summary):
        lines += ["", heading, header, *(line(name, row) for name, row in rows.items())]
    lines += [
        "",
        "rs: average rank; sv: the same for the number of support vectors; mean: of the measure.",
        _tests(),
        _failed_fits(summary),
    ]
    return "\n".join(lines)


def as_latex(summary: dict[str, Any]) -> str:
    """The same table as a LaTeX float that needs no package, with the data sets named below it.

    As in the slides, the best ranks and the significant statistics are bold.
    """
    lines = [
        r"\begin{table}",
        rf"\caption{{Average ranks over {len(summary['datasets'])} data sets, "
        rf"at most {summary['protocol']['max_rows']} rows each.}}",
        r"\centering\scriptsize\setlength{\tabcolsep}{2pt}",
        rf"\begin{{tabular}}{{l{'r' * len(COLUMNS)}}}",
        r"\hline",
        " & ".join(["", *COLUMNS]) + r" \\",
    ]
    for heading, rows in _parts(summary):
        lines += [r"\hline", rf"\multicolumn{{{len(COLUMNS) + 1}}}{{l}}{{\emph{{{heading}}}}} \\"]
        lines += [" & ".join([name, *_latex_cells(row)]) + r" \\" for name, row in rows.items()]
    notes = [
        "printed: as in the slides, on their data.",
        "rs: average rank, and lower is better; sv: the same for the number of support vectors.",
        _tests(),
        _failed_fits(summary),
        f"Data sets: {', '.join(map(str, summary['datasets']))}.",
    ]
    lines += [r"\hline", r"\end{tabular}", r"\par\smallskip\raggedright", *map(latex_text, notes)]
    return "\n".join([*lines, r"\end{table}", ""])


def title_of(row: Row) -> str:
    rule = "" if row["experiment"] == "manifold" else f"{row['experiment']}, "
    return rule + NAMES[row["measure"]]


def _parts(summary: dict[str, Any]) -> Iterator[tuple[str, dict[str, Row]]]:
    """Each experiment's heading, and its rows by name."""
    for kind, title in (("clustering", "Clustering"), ("manifold", "Manifold learning")):
        rows = [row for row in summary["rows"] if (row["experiment"] == "manifold") == (kind == "manifold")]
        methods = ", ".join(f"{k} {method}" for k, method in enumerate(rows[0]["methods"], 1))
        yield f"{title}: {methods}", {"printed": summary["printed"][kind]} | {title_of(r): r for r in rows}


def _latex_cells(row: Row) -> Iterator[str]:
    critical = {"tsf": ranks.friedman_critical(3), "tsn": ranks.nemenyi_critical(3)}
    for key in COLUMNS:
        value, kind = row[key], key.rstrip("123")
        if value is None:
            yield "--"
            continue
        bold = abs(value) > critical[kind] if kind in critical else value == min(row[kind + k] for k in "123")
        yield rf"$\mathbf{{{value:.2f}}}$" if bold else f"${value:.2f}$"


def _tests() -> str:
    return (
        f"tsf: Friedman, significant at 5% above {ranks.friedman_critical(3):.2f}. "
        f"tsn: Nemenyi, shown only then, and significant beyond {ranks.nemenyi_critical(3):.2f}."
    )


def _failed_fits(summary: dict[str, Any]) -> str:
    stages = [failure["stage"] for failure in summary["failures"]]
    if not stages:
        return "No fit failed."
    return (
        f"Failed fits: {stages.count('tuning')} in tuning and {stages.count('test')} in testing. "
        "failures.csv lists them; a method without a result ranks last."
    )
