"""What `svml fit` and `svml apply` say and write about a fitted model."""

from typing import Any, NamedTuple

import click
import numpy as np

from .._estimators import OCSVM, SurfaceEstimator
from .._learned import AutoSVML
from .._support import Array, Mask
from .._surface import Quality
from ._data import Data
from ._report import show


class Rows(NamedTuple):
    """A file's rows against a surface. Distances are in the units of the fit, feet in those of the file."""

    data: Data
    f: Array
    feature_distance: Array
    input_distance: Array
    feet: Array
    outlier: Mask | None

    @classmethod
    def of(cls, data: Data, model: SurfaceEstimator) -> "Rows":
        """Each row is projected once, and f found once: there may be a million."""
        f, outlier = model.surface_(data.X), None
        in_features = model.distance(data.X) if isinstance(model, OCSVM) else np.abs(f) / model.surface_.norm
        if isinstance(model, AutoSVML):  # which passes over the branches that have no rows
            feet = model.transform(data.X)
            distance = np.hypot.reduce(feet - data.X, axis=1)
            outlier = distance > -model.offset_
        else:
            feet, distance, _ = model.project(data.X)
        return cls(data, f, in_features, distance, data.in_file_units(feet), outlier)

    @property
    def unscaled_distance(self) -> Array:
        """From each row to its foot, in the units of the file."""
        return np.hypot.reduce(np.abs(self.feet - self.data.in_file_units(self.data.X)), axis=1)

    def csv(self, suffix: str) -> bytes:
        columns: list[tuple[str, Any]] = [
            ("f", self.f),
            ("feature_distance", self.feature_distance),
            ("input_distance", self.input_distance),
            *(
                (f"projected_{name}", column)
                for name, column in zip(self.data.names, self.feet.T, strict=True)
            ),
        ]
        if self.data.scaler.with_std:
            columns.append(("unscaled_distance", self.unscaled_distance))
        if self.outlier is not None:
            columns.append(("outlier", self.outlier.astype(int)))
        return self.data.csv_with(columns, suffix)

    def summary(self) -> dict[str, Any]:
        moved = self.unscaled_distance
        found = moved[np.isfinite(moved)]
        return {
            "mean_input_distance": float(found.mean()) if len(found) else float("nan"),
            "mean_feature_distance": float(self.feature_distance.mean()),
            "not_projected": len(moved) - len(found),
        } | ({} if self.outlier is None else {"outliers": int(self.outlier.sum())})


def quality_report(quality: Quality) -> dict[str, Any]:
    return {
        "poor": quality.poor,
        "problems": list(quality.problems),
        "mean_input_distance": quality.mean_distance,
        "median_input_distance": quality.median_distance,
        "far_row_share": quality.far_share,
        "empty_surface_share": quality.empty_share,
    }


def conclude(report: dict[str, Any], as_json: bool, model: SurfaceEstimator) -> None:
    """Print the report. The warning for a poor fit comes after it, so that it does not scroll away."""
    show(report, as_json)
    if complaint := model._complaint:
        click.echo(f"Warning: {complaint}", err=True)
