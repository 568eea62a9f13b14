"""How each peer does the work of a scikit-learn metric, given its best container."""

from functools import partial
from importlib import import_module

import numpy as np

_RATES = ("accuracy_score", "f1_score", "precision_score", "recall_score")
_ERRORS = ("mean_squared_error", "mean_absolute_error")
_AREAS = {"roc_auc_score": "roc_auc", "average_precision_score": "average_precision"}
_CURVES = {"roc_curve": "roc_curve", "precision_recall_curve": "pr_curve", "det_curve": "det_curve"}
_RANKING = _AREAS | _CURVES


def _same(*functions):
    return {function: function for function in functions}


def _weights(more):
    return more[0]["sample_weight"] if more else None


def _frame(function, y_true, y_pred, *more):
    import polars as pl

    y_true = y_true.astype(bool) if function in _RANKING else y_true
    return pl.DataFrame({"y": y_true, "p": y_pred} | ({"w": _weights(more)} if more else {}))


def _on_arrays(module, function, name, options, *columns):
    return partial(getattr(import_module(module), name), *columns, **options)


def _fastmetrics(function, name, options, y_true, y_pred):
    compiled = getattr(import_module("fastmetrics"), f"fast_{name}")
    compiled(y_true, y_pred)  # Numba compiles for each dtype
    return partial(compiled, y_true, y_pred)


def _dask_ml(function, name, options, *columns):
    import dask.array

    columns = [dask.array.from_array(c, chunks=len(c) // 2 + 1) for c in columns]
    return _on_arrays("dask_ml.metrics", function, name, options, *columns)


def _scors(function, name, options, y_true, y_score, *more):
    options = options | {"weights": _weights(more)}
    return _on_arrays("scors", function, name, options, y_true.astype(np.uint8), y_score)


def _rapidstats(function, name, options, *data):
    call, frame = getattr(import_module("rapidstats.metrics"), name), _frame(function, *data)
    if function != "f1_score":
        return partial(call, *frame)
    frame = frame.cast(bool)
    return lambda: call(*frame).fbeta


def _polarbearings(function, name, options, *data):
    call, frame = getattr(import_module("polarbearings"), name), _frame(function, *data)
    options = options | ({"weight": "w"} if "w" in frame else {})
    if function in _CURVES:
        return lambda: call(frame, "y", "p", **options).collect()
    query = call("y", "p", **options)
    return lambda: frame.select(query).item()


def _polars_ds(function, name, options, *data):
    import polars as pl

    call, frame = getattr(import_module("polars_ds"), f"query_{name}"), _frame(function, *data)
    if function == "f1_score":
        frame, query = frame.cast({"p": float}), call("y", "p", all_metrics=True).struct.field("f1")
    else:
        frame, query = frame.cast({"y": pl.UInt32} if function in _AREAS else {}), call("y", "p")
    return lambda: frame.select(query).item()


# A peer's way of being called, and its name for each function. Left out are fastmetrics' AUC, which
# is of labels, and dask-ml's r2_score and log_loss, which fail with current Dask and scikit-learn.
_PEERS = {
    "fastmetrics": (_fastmetrics, _same(*_RATES, "jaccard_score", "balanced_accuracy_score")),
    "r-scikit-learn": (
        partial(_on_arrays, "rsklearn.metrics"),
        _same(*_RATES, *_ERRORS, "confusion_matrix", "r2_score"),
    ),
    "scikit-learn-intelex": (partial(_on_arrays, "sklearnex.metrics"), _same("roc_auc_score")),
    "dask-ml": (
        _dask_ml,
        _same(*_ERRORS, "mean_absolute_percentage_error", "mean_squared_log_error"),
    ),
    "scors": (_scors, _AREAS),
    "rapidstats": (
        _rapidstats,
        _AREAS
        | _same("mean_squared_error", "root_mean_squared_error")
        | {"r2_score": "r2", "brier_score_loss": "brier_loss", "f1_score": "confusion_matrix"},
    ),
    "polars-ds": (
        _polars_ds,
        {
            "f1_score": "confusion_matrix",
            "roc_auc_score": "roc_auc",
            "log_loss": "log_loss",
            "mean_squared_error": "l2",
            "mean_absolute_error": "l1",
            "mean_absolute_percentage_error": "mape",
            "max_error": "l_inf",
            "r2_score": "r2",
        },
    ),
    "polarbearings": (
        _polarbearings,
        _RANKING
        | _same("f1_score", "jaccard_score", "matthews_corrcoef", "log_loss", "max_error")
        | _same("mean_squared_log_error", "root_mean_squared_log_error", "median_absolute_error")
        | _same("r2_score", "explained_variance_score", "mean_pinball_loss", "d2_pinball_score")
        | _same("mean_poisson_deviance", "mean_gamma_deviance", "mean_tweedie_deviance")
        | _same("d2_absolute_error_score", "d2_tweedie_score")
        | {
            "precision_score": "precision",
            "recall_score": "recall",
            "accuracy_score": "accuracy",
            "balanced_accuracy_score": "balanced_accuracy",
            "cohen_kappa_score": "cohens_kappa",
            "brier_score_loss": "brier_score",
            "mean_squared_error": "mse",
            "root_mean_squared_error": "rmse",
            "mean_absolute_error": "mae",
            "mean_absolute_percentage_error": "mape",
        },
    ),
}


def calls(function, options=None, binary=True, weighted=False):
    """The calls of the peers that have this function, for columns of numbers."""
    options, able = options or {}, set(_PEERS)
    if not binary:
        able &= {"r-scikit-learn"}
    if weighted:
        able &= {"polarbearings", *(("scors", "rapidstats") if function in _AREAS else ())}
    if "max_fpr" in options:
        able &= {"scors"}
    return {
        peer: partial(prepare, function, names[function], options)
        for peer, (prepare, names) in _PEERS.items()
        if peer in able and function in names
    }
