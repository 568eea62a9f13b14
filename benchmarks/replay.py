"""Estimators whose rows are their own predictions, so that only the scoring takes time."""

from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin


class Replay(BaseEstimator):
    def __init__(self, classes=None, unused=None):
        self.classes, self.unused = classes, unused

    def fit(self, X, y, sample_weight=None):
        self.classes_ = self.classes
        return self

    def predict(self, X):
        return X


class ReplayRegressor(RegressorMixin, Replay):
    pass


class ReplayClassifier(ClassifierMixin, Replay):
    def predict_proba(self, X):
        return X
