"""The interface of a shortcut."""

from abc import ABC, abstractmethod
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from sklearn.base import clone


class Shortcut(ABC):
    """One fit that stands for several estimators, its members, which differ only in `varying`.

    `respond` must return, bit for bit, what the member would have after a fit of its own. If the
    constructor or `query` raises, each member is fitted alone, and so reports its own error.
    """

    package: ClassVar[str] = "sklearn"
    classes: ClassVar[tuple[str, ...]]  # by name, so that no model is imported for nothing
    varying: ClassVar[tuple[str, ...]]  # the first is the size: the largest member is fitted
    leaves_one_out: ClassVar[bool] = False  # whether `respond_left_out` can answer

    def __init__(self, members: list[Any], X: Any, y: Any, params: dict[str, Any]) -> None:
        self.model = clone(max(members, key=self.size)).fit(X, y, **params)

    @classmethod
    def size(cls, estimator: Any) -> int:
        return getattr(estimator, cls.varying[0])

    @classmethod
    def accepts(cls, estimator: Any) -> bool:
        """Whether the shortcut is exact under this estimator's other parameters."""
        return is_integer(cls.size(estimator)) and cls.size(estimator) >= 1

    def query(self, X: Any) -> Any:
        """The part of predicting on X that is the same for every member."""
        return X

    @abstractmethod
    def respond(self, member: Any, method: str, query: Any) -> Any:
        """What the member's `predict`, `predict_proba` or like method returns for the query."""

    def respond_left_out(self, member: Any, method: str, X: Any) -> tuple[Any, np.ndarray]:
        """Each fitted row's response had it been left out, and a mask of those not to be used."""
        raise NotImplementedError


def is_integer(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def altered(model: Any, **attributes: Any) -> Any:
    """A shallow copy of a fitted model with some attributes replaced."""
    twin = object.__new__(type(model))
    vars(twin).update(vars(model), **attributes)
    return twin
