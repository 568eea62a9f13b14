"""Plots against scikit-learn's displays, and the exports of a result for many groups."""

from functools import partial
from importlib import import_module
from operator import attrgetter

from .. import inputs
from ..harness import OURS, REFERENCE, Case
from ..untuned import SIZES

DISPLAYS = {
    "roc": "metrics.RocCurveDisplay",
    "precision_recall": "metrics.PrecisionRecallDisplay",
    "calibration": "calibration.CalibrationDisplay",
    "confusion_matrix": "metrics.ConfusionMatrixDisplay",
}
EXPORTS = ("to_csv", "to_json", "to_text", "to_dict", "to_pandas", "to_polars")


def _drawn(draw, *data):
    """The time includes rendering, where a line of many points costs most."""
    import matplotlib.pyplot as plt

    plt.switch_backend("agg")

    def run():
        figure, ax = plt.subplots()
        draw(*data, ax=ax)
        figure.canvas.draw()
        plt.close(figure)

    return run


def _plot(name, *data):
    return _drawn(getattr(import_module("fasteval.plots"), name), *data)


def _display(name, *data):
    module, _, display = DISPLAYS[name].partition(".")
    return _drawn(getattr(import_module(f"sklearn.{module}"), display).from_predictions, *data)


def _result(rows):
    from fasteval import evaluate

    return [evaluate(inputs.predictions(rows, 1, rows // 50), "label", "model0", by="group")]


def cases():
    for rows in SIZES:
        for name in DISPLAYS:
            data = partial(inputs.labels if name == "confusion_matrix" else inputs.scores, rows)
            calls = {OURS: partial(_plot, name), REFERENCE: partial(_display, name)}
            yield Case(f"plots.{name}", rows, data, calls)
        for method in EXPORTS:
            calls = {OURS: attrgetter(method)}
            yield Case(f"Result.{method}", rows, partial(_result, rows), calls, answer=len)
