"""From a saved file back to its estimator."""

import warnings
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.preprocessing import StandardScaler

from ._estimators import OCSVM, SVML, KPCASurface, SurfaceEstimator
from ._kernels import KernelLike
from ._learned import AutoSVML
from ._problem import NotCertifiedWarning, Solution, one_class_solution
from ._storage import Decoder, OwnKernelError, read_archive
from ._surface import Surface

ESTIMATORS: dict[str, Any] = {kind.__name__: kind for kind in (SVML, AutoSVML, OCSVM, KPCASurface)}


def load(path: str | PathLike[str], *, kernel: KernelLike | None = None) -> SurfaceEstimator:
    """Read a model that ``model.save`` or ``svml fit --save`` wrote. No code in the file is run.

    The certificate is not read but computed again, from the saved problem and multipliers. A model
    saved with ``--standardize`` takes and returns points in the units of the original file.

    Parameters
    ----------
    path : str or Path
    kernel : Kernel or callable, optional
        Needed if the model was fitted with a kernel of your own. It is checked against saved values.

    Raises
    ------
    ValueError
        If the file is damaged, is not a saved model, or is in a newer version of the format.
    """
    saved, arrays = read_archive(Path(path))
    decode = Decoder(arrays, kernel)
    try:
        model = _rebuilt(saved, decode)
    except OwnKernelError as error:
        raise ValueError(f"{path} {error}") from None
    except (KeyError, TypeError, ValueError) as error:  # the checksum held, so another program wrote it
        raise ValueError(f"{path} holds a model that this svml-theory cannot rebuild: {error!r}") from error
    if kernel is not None and not decode.kernel_used:
        raise ValueError(f"{path} holds its kernel, {model.surface_.kernel!r}: load it without kernel=")
    solution = getattr(model, "solution_", None)
    if isinstance(solution, Solution) and not solution.certificate.optimal:
        warnings.warn(f"The answer in {path} is {solution.certificate}.", NotCertifiedWarning, stacklevel=2)
    return model


def _rebuilt(saved: dict[str, Any], decode: Decoder) -> SurfaceEstimator:
    model = ESTIMATORS[saved["estimator"]](**decode.each(saved["parameters"]))
    vars(model).update(decode.each(saved["fitted"]))
    if isinstance(model, OCSVM):
        alpha = vars(model)["solution_"]
        model.solution_ = one_class_solution(
            model.X_fit_, model.surface_.kernel, model.C, alpha, sphere=False
        )
    if hasattr(model, "solution_") and not _same(model.surface_, model.solution_.surface):
        raise ValueError("its surface is not that of its solution, which is the one certified")
    return model._with_columns(saved["columns"], saved["scaling"] and _scaler(**saved["scaling"]))


def _same(first: Surface, second: Surface) -> bool:
    """But for the rounding of the sums that give a weight or ρ, which may differ between machines."""
    ours, theirs = (np.append(surface.weights, surface.intercept) for surface in (first, second))
    return (
        first.kernel == second.kernel
        and np.array_equal(first.centres, second.centres)
        and np.allclose(ours, theirs, rtol=1e-9, atol=0)
    )


def _scaler(mean: list[float], scale: list[float]) -> StandardScaler:
    scaler = StandardScaler()
    scaler.mean_, scaler.scale_, scaler.n_features_in_ = np.array(mean), np.array(scale), len(mean)
    return scaler
