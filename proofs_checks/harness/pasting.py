"""A case as Python to paste."""

import math
import re
from typing import Any

import svml_theory
from svml_theory import Instance, Shift


def as_code(case: Any) -> str:
    """Python that rebuilds an instance to the last bit. Any other case is shown as it prints."""
    if not isinstance(case, Instance):
        return repr(case)
    c = (
        f"Shift({case.c.points.tolist()}, {case.c.weights.tolist()})"
        if isinstance(case.c, Shift)
        else case.c.tolist()
    )
    C = 'float("inf")' if math.isinf(case.C) else repr(case.C)
    kernel = getattr(case.kernel, "__name__", repr(case.kernel))  # a user's function goes by its name
    weights = "" if case.sample_weight is None else f", sample_weight={case.sample_weight.tolist()}"
    call = f"Instance(X={case.X.tolist()}, c={c}, t={case.t!r}, C={C}, kernel={kernel}{weights})"
    names = {"certify", "solve", *re.findall(r"(\w+)\(", call)}.intersection(dir(svml_theory))
    return f"from svml_theory import {', '.join(sorted(names))}\ninstance = {call}"
