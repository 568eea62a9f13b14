"""A seeded forest of n trees is the first n trees of a larger one."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier

from .base import Shortcut, altered, is_integer


class Forest(Shortcut):
    classes = (
        "RandomForestClassifier",
        "RandomForestRegressor",
        "ExtraTreesClassifier",
        "ExtraTreesRegressor",
    )
    varying = ("n_estimators",)

    def __init__(self, members: list[Any], X: Any, y: Any, params: dict[str, Any]) -> None:
        super().__init__(members, X, y, params)
        self._sizes = {member.n_estimators for member in members}

    @classmethod
    def accepts(cls, estimator: Any) -> bool:
        return super().accepts(estimator) and is_integer(estimator.random_state)

    def query(self, X: Any) -> Any:
        """The mean of the trees' outputs at each size, summed in the forest's own order."""
        if self.model.n_outputs_ > 1:
            return X
        means, total = {}, 0.0
        trees = zip(self.model.estimators_, self.model.apply(X).T, strict=True)
        for count, (tree, leaves) in enumerate(trees, 1):
            total = total + tree.tree_.value[leaves, 0]
            if count in self._sizes:
                means[count] = total / count
        return means

    def respond(self, member: Any, method: str, query: Any) -> Any:
        size = member.n_estimators
        if self.model.n_outputs_ > 1:
            forest = altered(
                self.model, n_estimators=size, estimators_=self.model.estimators_[:size]
            )
            return getattr(forest, method)(query)
        mean = query[size].copy()
        if method != "predict":
            return np.log(mean) if method == "predict_log_proba" else mean
        if is_classifier(member):
            return self.model.classes_[np.argmax(mean, axis=1)]
        return mean[:, 0]
