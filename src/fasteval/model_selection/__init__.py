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

from ._splitters.choice import check_cv
from ._splitters.fixed import PredefinedSplit, TimeSeriesSplit
from ._splitters.grouped import GroupKFold, StratifiedGroupKFold
from ._splitters.holdout import train_test_split, train_val_test_split
from ._splitters.kfold import KFold, RepeatedKFold, RepeatedStratifiedKFold, StratifiedKFold
from ._splitters.leave_out import LeaveOneGroupOut, LeaveOneOut, LeavePGroupsOut, LeavePOut
from ._splitters.shuffled import GroupShuffleSplit, ShuffleSplit, StratifiedShuffleSplit

__all__ = [
    "BaseCrossValidator",
    "BaseShuffleSplit",
    "FixedThresholdClassifier",
    "GroupKFold",
    "GroupShuffleSplit",
    "KFold",
    "LearningCurveDisplay",
    "LeaveOneGroupOut",
    "LeaveOneOut",
    "LeavePGroupsOut",
    "LeavePOut",
    "ParameterGrid",
    "ParameterSampler",
    "PredefinedSplit",
    "RepeatedKFold",
    "RepeatedStratifiedKFold",
    "ShuffleSplit",
    "StratifiedGroupKFold",
    "StratifiedKFold",
    "StratifiedShuffleSplit",
    "TimeSeriesSplit",
    "TunedThresholdClassifierCV",
    "ValidationCurveDisplay",
    "check_cv",
    "train_test_split",
    "train_val_test_split",
]


def __getattr__(name: str) -> Any:
    # These two exist only once `sklearn.experimental.enable_halving_search_cv` is imported.
    if name in ("HalvingGridSearchCV", "HalvingRandomSearchCV"):
        return getattr(sklearn.model_selection, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
