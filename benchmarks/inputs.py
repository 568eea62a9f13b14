"""Seeded inputs, and the containers that users keep them in."""

import numpy as np


def labels(rows, classes=2, accuracy=0.8, shares=None):
    """True and predicted int64 labels."""
    rng = np.random.default_rng(0)
    y_true = rng.choice(classes, rows, p=shares)
    return y_true, np.where(
        rng.random(rows) < accuracy, y_true, rng.choice(classes, rows, p=shares)
    )


def scores(rows, positives=0.5):
    """Binary int64 labels, and float64 probabilities that rank them fairly well."""
    rng = np.random.default_rng(0)
    y_true = (rng.random(rows) < positives).astype(np.int64)
    y_true[:2] = 0, 1
    return y_true, 1 / (1 + np.exp(0.5 - y_true - rng.normal(size=rows)))


def class_scores(rows, classes):
    """Labels, and a row of probabilities for each."""
    rng = np.random.default_rng(0)
    y_true, parts = rng.permutation(rows) % classes, rng.random((rows, classes))
    parts[np.arange(rows), y_true] += 0.3
    return y_true, parts / parts.sum(axis=1, keepdims=True)


def label_scores(rows, columns):
    """A matrix of zeros and ones, with both in every row, and a score for each entry."""
    rng = np.random.default_rng(0)
    y_true = (rng.random((rows, columns)) < 0.3).astype(np.int64)
    y_true[:, :2] = np.eye(2, dtype=int)[np.arange(rows) % 2]
    return y_true, rng.random(y_true.shape) + 0.3 * y_true


def weights(rows):
    return np.random.default_rng(1).uniform(0.5, 2, rows)


def words(codes):
    return np.array([f"class {code}" for code in range(codes.max() + 1)])[codes]


def _pandas(values, dtype=None):
    import pandas as pd

    return (pd.Series if values.ndim == 1 else pd.DataFrame)(values, dtype=dtype)


def _polars(values):
    import polars as pl

    return pl.Series(values) if values.ndim == 1 else pl.DataFrame(values, orient="row")


def _arrow(values):
    import pyarrow as pa

    if values.ndim == 2:
        return pa.table({str(place): _arrow(column) for place, column in enumerate(values.T)})
    return pa.chunked_array(np.array_split(values, 4))


CONTAINERS = {
    "list": lambda values: values.tolist(),
    "strided": lambda values: np.stack([values, values], axis=-1)[..., 0],
    "pandas": _pandas,
    "pandas nullable": lambda values: _pandas(values).convert_dtypes(
        convert_integer=values.dtype.kind != "f"
    ),
    "pandas Arrow": lambda values: _pandas(values).convert_dtypes(
        convert_integer=values.dtype.kind != "f", dtype_backend="pyarrow"
    ),
    "Polars": _polars,
    "Arrow": _arrow,
}
LABEL_CONTAINERS = {**CONTAINERS, "pandas categorical": lambda values: _pandas(values, "category")}


def predictions(rows, models=1, groups=0, seed=0):
    """A log with a binary label, a column of probabilities for each model, and maybe a group."""
    rng = np.random.default_rng(seed)
    log = {"label": rng.integers(0, 2, rows)}
    for model in range(models):
        log[f"model{model}"] = 1 / (1 + np.exp(0.5 - log["label"] - rng.normal(size=rows)))
    return log | ({"group": rng.integers(0, groups, rows)} if groups else {})
