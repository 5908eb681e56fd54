"""What is saved of an estimator."""

from functools import cached_property
from typing import TYPE_CHECKING

from .._storage import Encoder, archive_bytes

if TYPE_CHECKING:
    from ._base import SurfaceEstimator

# Kept apart in the header, or scikit-learn's settings for a session.
NOT_FITTED = {"feature_names_in_", "_scaler", "_sklearn_output_config", "_metadata_request"}


def model_bytes(model: "SurfaceEstimator") -> bytes:
    kind, parameters, scaler = type(model), model.get_params(deep=False), model._scaler
    if kind.__module__.partition(".")[0] != __name__.partition(".")[0]:
        raise ValueError(
            f"{kind.__name__} cannot be saved: it is a class of your own, and a file holds no code"
        )
    fitted = {
        name: value
        for name, value in vars(model).items()
        if name not in NOT_FITTED | parameters.keys()
        and not isinstance(getattr(kind, name, None), cached_property)
    }
    encode = Encoder(model.X_fit_)
    saved = {
        "estimator": kind.__name__,
        "columns": model._columns,
        "scaling": scaler and {"mean": scaler.mean_.tolist(), "scale": scaler.scale_.tolist()},
        "fitted": encode.each(fitted),
        "parameters": encode.each(parameters, "parameters."),
    }
    return archive_bytes(saved, encode.arrays)
