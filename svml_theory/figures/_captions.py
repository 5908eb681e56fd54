"""What a panel says of a fitted model: the settings that it really used."""

from typing import Any

import numpy as np

from .._clustering import SurfaceClusterer
from .._estimators import OCSVM, SVML, KPCASurface
from .._support import Array, spread

RULES = {"all-pairs": " over all pairs", "neighbours": " over neighbours"}


def caption(model: Any) -> str:
    if isinstance(model, SurfaceClusterer):
        return f"{_settings(model.surface_)}\n{outcome(model)}"
    return _settings(model) + ", trimmed" * model._PLOT_TRIMMED


def outcome(model: SurfaceClusterer) -> str:
    return f"{model.n_clusters_} cluster{'s' * (model.n_clusters_ != 1)}{RULES.get(model.rule, '')}"


def legend_entry(model: Any) -> str:
    entry = f"{'KPCA' if isinstance(model, KPCASurface) else type(model).__name__}: {_settings(model)}"
    c = model.solution_.instance.c if isinstance(model, SVML) else None
    return (
        f"{entry}, {equation('c', _point(c, spread(model.X_fit_)))}" if isinstance(c, np.ndarray) else entry
    )


def equation(name: str, value: float | str) -> str:
    """With spaces at which no line breaks."""
    text = value if isinstance(value, str) else f"{float(f'{value:.3g}'):g}"
    return f"{name} = {text}".replace("-", "−").replace(" ", "\N{NO-BREAK SPACE}")


def _settings(model: Any) -> str:
    if isinstance(model, KPCASurface):
        return f"{equation('σ', model.sigma_)}, component\N{NO-BREAK SPACE}{model.component_}"
    if isinstance(model, OCSVM):
        values = {"C": model.C, "σ": model.sigma_}
    else:
        instance = model.solution_.instance
        values = {"C": instance.C, "σ": model.sigma_, "t": instance.t}
    return ", ".join(equation(name, value) for name, value in values.items() if value is not None)


def _point(c: Array, unit: float) -> str:
    """To a hundredth of the data's spread, however far they lie from the origin."""
    digits = 2 - round(np.log10(unit))
    return "({})".format(", ".join(f"{round(value, digits) + 0.0:.15g}" for value in c))
