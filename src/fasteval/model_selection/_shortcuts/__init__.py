"""Models for which one fit answers for many candidates. To add one, list its class here."""

from typing import Any

from .base import Shortcut
from .boosting import AdaBoost, GradientBoosting, HistGradientBoosting
from .forests import Forest
from .lightgbm import LightGBM
from .neighbors import Neighbors
from .xgboost import XGBoost

__all__ = ["Shortcut", "shortcut_for"]

_KINDS = (Neighbors, Forest, GradientBoosting, HistGradientBoosting, AdaBoost, LightGBM, XGBoost)
_BY_CLASS = {(kind.package, name): kind for kind in _KINDS for name in kind.classes}


def shortcut_for(estimator: Any) -> type[Shortcut] | None:
    """The shortcut that is exact for this estimator. A subclass of a listed class has none."""
    cls = type(estimator)
    kind = _BY_CLASS.get((cls.__module__.partition(".")[0], cls.__qualname__))
    return kind if kind is not None and kind.accepts(estimator) else None
