"""Splitters, cross-validation and searches: a drop-in for `sklearn.model_selection`."""

from typing import Any

import sklearn.model_selection
from sklearn.model_selection import (
    BaseCrossValidator,
    BaseShuffleSplit,
    FixedThresholdClassifier,
    LearningCurveDisplay,
    ParameterGrid,
    ParameterSampler,
    TunedThresholdClassifierCV,
    ValidationCurveDisplay,
)

__all__ = [
    "BaseCrossValidator",
    "BaseShuffleSplit",
    "FixedThresholdClassifier",
    "LearningCurveDisplay",
    "ParameterGrid",
    "ParameterSampler",
    "TunedThresholdClassifierCV",
    "ValidationCurveDisplay",
]


def __getattr__(name: str) -> Any:
    # These two exist only once `sklearn.experimental.enable_halving_search_cv` is imported.
    if name in ("HalvingGridSearchCV", "HalvingRandomSearchCV"):
        return getattr(sklearn.model_selection, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
