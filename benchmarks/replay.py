"""Estimators whose rows are their own predictions, so that only the scoring takes time."""

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin


class Replay(BaseEstimator):
    def __init__(self, unused=None):
        self.unused = unused

    def fit(self, X, y):
        self.classes_ = np.arange(int(y.max()) + 1).astype(y.dtype)
        return self

    def predict(self, X):
        return X


class ReplayRegressor(RegressorMixin, Replay):
    pass


class ReplayClassifier(ClassifierMixin, Replay):
    def predict_proba(self, X):
        return np.stack([1 - X, X]).T
