"""What a panel says of a fitted model: the settings that it really used."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._clustering import SurfaceClusterer
from .._estimators import OCSVM, SVML, KPCASurface
from .._support import Array, spread
from ._page import TIE

KERNELS = {"RBF": "", "InverseMultiquadric": "IMQ, "}  # the slides' own goes without saying
RULES = {"all-pairs": f"all{TIE}pairs", "neighbours": "neighbours"}


def follows_curves(model: SurfaceClusterer) -> bool:
    """Whether the smooth rule was used. It gives way to the cut on rows that show no curves or surfaces."""
    return getattr(model, "charts_", None) is not None


def heading(title: str, model: Any) -> str:
    if not isinstance(model, SurfaceClusterer):
        return f"{title}{', trimmed' * model._PLOT_TRIMMED}\n{_settings(model)}"
    if follows_curves(model) and model.n_features_in_ == 2:
        return f"{title}, {outcome(model)}\na trimmed curve per cluster"
    rule = f", {RULES[model.rule]}" if model.rule in RULES else ""
    return f"{title}, {outcome(model)}\n{_settings(model.surface_)}{rule}"


def outcome(model: SurfaceClusterer) -> str:
    return f"{model.n_clusters_}{TIE}cluster{'s' * (model.n_clusters_ != 1)}"


def legend_entry(model: Any) -> str:
    entry = f"{'KPCA' if isinstance(model, KPCASurface) else type(model).__name__}: {_settings(model)}"
    c = model.solution_.instance.c if isinstance(model, SVML) else None
    return (
        f"{entry}, {equation('c', _point(c, spread(model.X_fit_)))}" if isinstance(c, np.ndarray) else entry
    )


def ranges(names: Sequence[str], X: Array) -> str:
    """What the labels and ticks of a box would say."""
    spans = (
        f"{way}: {name}, {_rounded(column.min(), spread(X))} to {_rounded(column.max(), spread(X))}"
        for way, name, column in zip(("Across", "Away", "Up"), names, X.T, strict=True)
    )
    return ". ".join(span.replace(" ", TIE) for span in spans)


def equation(name: str, value: float | str) -> str:
    """With spaces at which no line breaks."""
    text = value if isinstance(value, str) else f"{float(f'{value:.3g}'):g}"
    return f"{name} = {text}".replace("-", "−").replace(" ", TIE)


def _settings(model: Any) -> str:
    if isinstance(model, KPCASurface):
        return f"{equation('σ', model.sigma_)}, component{TIE}{model.component_}"
    if isinstance(model, OCSVM):
        return f"{equation('C', model.C)}, {equation('σ', model.sigma_)}"
    first, *others = getattr(model, "solutions_", None) or [model.solution_]
    instance = first.instance  # several problems share only their kernel
    values = {"σ": model.sigma_} if others else {"C": instance.C, "σ": model.sigma_, "t": instance.t}
    kernel = type(instance.kernel).__name__
    equations = (equation(name, value) for name, value in values.items() if value is not None)
    return KERNELS.get(kernel, f"{kernel}, ") + ", ".join(equations)


def _point(c: Array, unit: float) -> str:
    return f"({', '.join(_rounded(value, unit) for value in c)})"


def _rounded(value: float, unit: float) -> str:
    """To about a hundredth of the unit, however far the data lie from the origin."""
    return f"{round(value, 2 - round(np.log10(unit))) + 0.0:.15g}".replace("-", "−")
