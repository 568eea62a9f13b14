"""Every named metric at four sizes, and a few of them through each interface that users call."""

import json
import subprocess
import sys
import tempfile
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np

from fasteval.metrics._table import LABEL, METRICS, Summary

from .. import inputs
from ..harness import OURS, PACKAGES, REFERENCE, Case, usual_target

SIZES = (100, 10_000, 1_000_000, 10_000_000)
TYPICAL = ("accuracy", "f1", "f1_macro", "roc_auc", "average_precision", "log_loss", "r2")
WITHOUT_A_TWIN = ("specificity", "npv", "adjusted_mutual_info")


def _is_regression(metric):
    return metric.summary in (Summary.ERROR_SUMS, Summary.ROWS)


def _data(name, rows):
    """Nobody's best case: narrow types, rare positives, uneven classes and tied scores."""
    metric, rng = METRICS[name], np.random.default_rng(0)
    if _is_regression(metric):
        y_true = rng.gamma(2, size=rows) + 0.1
        return y_true, y_true * rng.uniform(0.5, 2, rows)
    if name.endswith("_samples"):
        return tuple(side.astype(bool).reshape(-1, 4) for side in inputs.labels(rows))
    if "_ov" in name or name == "top_k_accuracy":
        return np.arange(rows, dtype=np.uint8) % 3, rng.dirichlet([1, 2, 3], rows)
    if metric.response != LABEL:
        y_true, scores = inputs.scores(rows, positives=max(0.001, 10 / rows))
        return y_true.astype(bool), scores.round(4)
    classes = 2 if metric.is_binary else 7
    shares = 0.5 ** np.arange(classes)
    return tuple(
        side.astype(np.uint8) for side in inputs.labels(rows, classes, shares=shares / shares.sum())
    )


def _function(package, name, y_true, y_pred):
    scorer = import_module(f"{package}.metrics").get_scorer(METRICS[name].scorer_name)
    return partial(scorer._score_func, y_true, y_pred, **scorer._kwargs)


def _replay(name):
    from ..replay import ReplayClassifier, ReplayRegressor

    return ReplayRegressor() if _is_regression(METRICS[name]) else ReplayClassifier()


def _scorer(package, name, y_true, y_pred):
    scorer = import_module(f"{package}.metrics").get_scorer(METRICS[name].scorer_name)
    return partial(scorer, _replay(name).fit(y_pred, y_true), y_pred, y_true)


def _search(package, name, y_true, y_pred):
    search = import_module(f"{package}.model_selection").GridSearchCV(
        _replay(name), {"unused": [0, 1]}, cv=2, scoring=METRICS[name].scorer_name, refit=False
    )
    return lambda: search.fit(y_pred, y_true).cv_results_["mean_test_score"]


def _evaluate(name, y_true, y_pred):
    from fasteval import evaluate

    role = "y_pred" if METRICS[name].response == LABEL else "y_score"
    data = {"y": y_true, "model": y_pred}
    return lambda: evaluate(data, y_true="y", metrics=[name], **{role: "model"})["value"]


def _evaluator(name, y_true, y_pred):
    from fasteval import Evaluator

    def run():
        evaluator = Evaluator([name])
        for start in range(0, len(y_true), 100_000):
            evaluator.update(y_true[start : start + 100_000], y_pred[start : start + 100_000])
        return evaluator.result()[name]

    return run


def _on_a_file(arguments, y_true, scores):
    import pyarrow as pa
    import pyarrow.parquet as pq

    folder = tempfile.TemporaryDirectory()
    pq.write_table(pa.table({"y": y_true, "s": scores}), Path(folder.name, "log.parquet"))
    return lambda: json.loads(
        subprocess.check_output([sys.executable, *arguments], cwd=folder.name)
    )


def _command_line(rows):
    command = "-m fasteval log.parquet --y-true y --y-score s --metrics roc_auc --format json"
    script = """
import pandas, sklearn.metrics
log = pandas.read_parquet("log.parquet")
print('[{"value": %r}]' % sklearn.metrics.roc_auc_score(log.y, log.s))
"""
    calls = {
        OURS: partial(_on_a_file, command.split()),
        REFERENCE: partial(_on_a_file, ["-c", script]),
    }
    data = partial(_data, "roc_auc", rows)
    return Case("command line: roc_auc", rows, data, calls, answer=lambda table: table[0]["value"])


def _import_time():
    def importing(module):
        return lambda: partial(subprocess.check_call, [sys.executable, "-c", f"import {module}"])

    modules = {OURS: "fasteval.metrics", REFERENCE: "sklearn.metrics", "numpy": "numpy"}
    calls = {library: importing(module) for library, module in modules.items()}
    return Case("import fasteval.metrics", 1, tuple, calls, over_peer=1 / 1.5, core=True)


def _case(way, name, rows, target=1, ours=None):
    prepare = {"scorer": _scorer, "search": _search}.get(way, _function)
    calls = {library: partial(prepare, package, name) for library, package in PACKAGES.items()}
    calls |= {OURS: partial(ours, name)} if ours else {}
    return Case(f"{way}: {name}", rows, partial(_data, name, rows), calls, target)


def cases():
    yield _import_time()
    for rows in SIZES:
        for name, metric in METRICS.items():
            if not name.startswith(WITHOUT_A_TWIN):
                yield _case(
                    "function", name, rows, usual_target(rows, 3 if _is_regression(metric) else 8)
                )
        for name in TYPICAL:
            yield _case("scorer", name, rows)
            yield _case("search", name, rows)
            yield _case("evaluate", name, rows, ours=_evaluate)
            yield _case("Evaluator", name, rows, ours=_evaluator)
        yield _command_line(rows)
