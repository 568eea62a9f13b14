"""``evaluate``, ``best_threshold`` and ``Evaluator`` against loops over scikit-learn."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from ..harness import OURS, REFERENCE, Case
from ..inputs import predictions
from ..untuned import SIZES

FOUR = ["roc_auc", "average_precision", "log_loss", "f1"]
READ_THEN_EVALUATE = "pyarrow, then in memory"


def _models(log):
    return [name for name in log if name.startswith("model")]


def _groups(log):
    """The rows of each group, found with one sort."""
    if "group" not in log:
        return [slice(None)]
    order = log["group"].argsort(kind="stable")
    return np.split(order, np.flatnonzero(np.diff(log["group"][order])) + 1)


def _evaluate(metrics, log, data=None):
    from fasteval import evaluate

    options = {"metrics": metrics, "by": "group" if "group" in log else None}
    return lambda: evaluate(data() if data else log, "label", _models(log), **options)["value"]


def _loop(metrics, log):
    from sklearn import metrics as m

    functions = {
        "roc_auc": m.roc_auc_score,
        "average_precision": m.average_precision_score,
        "log_loss": m.log_loss,
        "f1": lambda y, scores: m.f1_score(y, scores >= 0.5),
    }
    return lambda: np.array(
        [
            functions[metric](log["label"][rows], log[model][rows])
            for rows in _groups(log)
            for model in _models(log)
            for metric in metrics
        ]
    )


def _polarbearings(metrics, log):
    import polarbearings
    import polars as pl

    frame = pl.DataFrame(log)
    queries = [
        getattr(polarbearings, metric.replace("f1", "f1_score"))("label", model).alias(
            model + metric
        )
        for model in _models(log)
        for metric in metrics
    ]
    if "group" not in log:
        return lambda: frame.select(queries).to_numpy()
    return lambda: frame.group_by("group").agg(queries).sort("group").drop("group").to_numpy()


def _from_parquet(read_first, metrics, log):
    import pyarrow as pa
    import pyarrow.parquet as pq

    folder = tempfile.TemporaryDirectory()  # removed with the call that holds it

    def data():
        path = Path(folder.name, "log.parquet")
        return pq.read_table(path) if read_first else path

    pq.write_table(pa.table(log), Path(folder.name, "log.parquet"))
    return _evaluate(metrics, log, data)


def _best_threshold(log):
    from fasteval import best_threshold

    by = "group" if "group" in log else None
    return lambda: best_threshold(log, "label", "model0", by=by)["value"]


def _best_of_curves(log):
    from sklearn.metrics import precision_recall_curve

    def best(rows):
        precision, recall, _ = precision_recall_curve(log["label"][rows], log["model0"][rows])
        return np.nanmax(2 * precision * recall / (precision + recall))

    return lambda: np.array([best(rows) for rows in _groups(log)])


def _evaluator(batch_rows, log):
    from fasteval import Evaluator

    def run():
        evaluator = Evaluator(FOUR)
        for start in range(0, len(log["label"]), batch_rows):
            rows = slice(start, start + batch_rows)
            evaluator.update(log["label"][rows], log["model0"][rows])
        return list(evaluator.result().values())

    return run


def _data(rows, models=1, groups=0):
    return lambda: (predictions(rows, models, groups),)


def _lopsided(rows):
    """Half the rows in one group, and the rest in groups of about 200."""
    log = predictions(rows, 1, rows // 400)
    log["group"][::2] = 0
    return (log,)


def _job(name, metrics, rows, data, *targets, core=False):
    ways = {OURS: _evaluate, REFERENCE: _loop, "polarbearings": _polarbearings}
    calls = {library: partial(way, metrics) for library, way in ways.items()}
    return Case(name, rows, data, calls, *targets, core=core)


def cases():
    for name, metrics, rows, shape, over_peer in (
        ("AUC for 10,000 groups", ["roc_auc"], 10_000_000, {"groups": 10_000}, 5),
        ("8 models x (AUC, AP, log loss, F1)", FOUR, 1_000_000, {"models": 8}, 8),
    ):
        data = _data(rows, **shape)
        yield _job(f"evaluate: {name}", metrics, rows, data, 60, over_peer, core=True)
        calls = {
            OURS: partial(_from_parquet, False, metrics),
            READ_THEN_EVALUATE: partial(_from_parquet, True, metrics),
        }
        yield Case(f"evaluate from Parquet: {name}", rows, data, calls, over_peer=1 / 1.3)
    for rows in 1_000, 100_000:
        yield _job("evaluate: 4 metrics", FOUR, rows, _data(rows), 20)
    yield _job("evaluate: 4 metrics, 1,000 groups", FOUR, 100_000, _data(100_000, 1, 1_000), 20)
    for rows in 10_000, 1_000_000:
        name = "evaluate: 4 metrics, one huge group among small ones"
        yield _job(name, FOUR, rows, partial(_lopsided, rows), 20, 2)
    for rows in SIZES:
        for groups in 0, rows // 50:
            name = "best_threshold" + ", many small groups" * bool(groups)
            calls = {OURS: _best_threshold, REFERENCE: _best_of_curves}
            yield Case(name, rows, _data(rows, 1, groups), calls, 8 if rows >= 10**6 else 1)
    for batch_rows in 256, 16_384:
        calls = {OURS: partial(_evaluator, batch_rows), REFERENCE: partial(_loop, FOUR)}
        yield Case(
            f"Evaluator: 4 metrics, batches of {batch_rows:,}", 1_000_000, _data(10**6), calls
        )
