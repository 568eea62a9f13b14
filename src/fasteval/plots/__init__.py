"""Plots of predictions, on matplotlib. Each takes arrays and returns its axes."""

from ._confusion import confusion_matrix
from ._curves import calibration, precision_recall, roc

__all__ = ["calibration", "confusion_matrix", "precision_recall", "roc"]
