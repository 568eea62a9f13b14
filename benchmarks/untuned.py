"""Inputs that are nobody's best case: each family of data, in each of many forms."""

from functools import lru_cache
from math import isqrt

import numpy as np

from . import inputs

SIZES = (100, 10_000, 1_000_000, 10_000_000)
# A family says what the predictions are. The last two are matrices.
FAMILIES = "labels", "scores", "values", "class scores", "label scores"
LABELS, SCORES, VALUES, CLASS_SCORES, LABEL_SCORES = FAMILIES
_REAL = FAMILIES[1:]
MULTICLASS = {"7 uneven classes": 7, "100 classes": 100, "10,000 classes": 10_000, "text": 7}
# The families that each form applies to.
FORMS = {
    "plain": FAMILIES,
    **dict.fromkeys(MULTICLASS, (LABELS,)),
    "wide": (CLASS_SCORES, LABEL_SCORES),
    "0.1% positives": (LABELS, SCORES),
    "sorted": FAMILIES,
    "constant": FAMILIES,
    "tied": _REAL,
    "tiny": (SCORES, VALUES, LABEL_SCORES),
    "float32": FAMILIES,
    "uint8": FAMILIES,
    "bool": (LABELS, SCORES, LABEL_SCORES),
    "weights": FAMILIES,
    **dict.fromkeys(inputs.CONTAINERS, FAMILIES),
    "pandas categorical": (LABELS,),
}


def has_peers(form):
    """A peer is given its best container, so only arrays of numbers compare like with like."""
    return form != "text" and form not in inputs.LABEL_CONTAINERS


@lru_cache(3)
def _drawn(family, rows, classes=2, positives=0.3, wide=False):
    rng, positives = np.random.default_rng(0), max(positives, 10 / rows)
    if family == LABELS:
        shares = 1 / np.arange(1, classes + 1) if classes > 2 else np.r_[1 - positives, positives]
        return inputs.labels(rows, classes, shares=shares / shares.sum())
    if family == SCORES:
        return inputs.scores(rows, positives)
    if family == VALUES:
        y_true = 1 + rng.gamma(2, 5, rows)
        return y_true, 1 + y_true * rng.uniform(0.5, 1.5, rows)
    # A wide matrix has as many cells as the others have rows.
    shape = (2 * isqrt(rows), isqrt(rows) // 2) if wide else (rows, 3)
    return (inputs.class_scores if family == CLASS_SCORES else inputs.label_scores)(*shape)


def _tied(family, y_pred):
    if family != CLASS_SCORES:
        return y_pred.round(2)
    parts = np.ceil(10 * y_pred)
    return parts / parts.sum(axis=1, keepdims=True)


@lru_cache(2)
def data(family, form, rows):
    """y_true, y_pred and, if the form has weights, a dict that holds them."""
    drawing = {
        **{name: {"classes": min(count, rows // 4)} for name, count in MULTICLASS.items()},
        "wide": {"wide": True},
        "0.1% positives": {"positives": 0.001},
    }
    y_true, y_pred = _drawn(family, rows, **drawing.get(form, {}))
    alike = family in (LABELS, VALUES)
    match form:
        case "text":
            return inputs.words(y_true), inputs.words(y_pred)
        case "sorted":
            order = y_pred.reshape(rows, -1)[:, 0].argsort()
            return y_true[order], y_pred[order]
        case "constant":
            return y_true, np.full_like(y_pred, y_pred[0])
        case "tied":
            return y_true, _tied(family, y_pred)
        case "tiny":  # values stay large enough for scikit-learn to square them
            return (y_true * 1e-60, y_pred * 1e-60) if alike else (y_true, y_pred * 1e-310)
        case "float32":
            return y_true.astype(form) if alike else y_true, y_pred.astype(form)
        case "uint8" if family == VALUES:  # no error is negative, which scikit-learn would wrap
            return np.maximum(y_true, y_pred).astype(form), np.minimum(y_true, y_pred).astype(form)
        case "uint8" | "bool":
            return y_true.astype(form), y_pred.astype(form) if alike else y_pred
        case "weights":
            return y_true, y_pred, {"sample_weight": inputs.weights(rows)}
    contain = inputs.LABEL_CONTAINERS.get(form, np.asarray)
    return contain(y_true), contain(y_pred)


def data_for(metric, family, form, rows):
    """scikit-learn's median subtracts the other way round from its other metrics."""
    drawn = data(family, form, rows)
    return drawn[::-1] if (metric, form) == ("median_absolute_error", "uint8") else drawn


def tolerance(form):
    """scikit-learn sums float32 in float32."""
    return 1e-3 if form == "float32" else 1e-9


@lru_cache(1)
def groups(rows, lopsided):
    """Groups of about 50 rows. If lopsided, half of all rows are in one."""
    codes = np.random.default_rng(2).integers(0, max(rows // (100 if lopsided else 50), 6), rows)
    codes[::2] *= not lopsided
    return codes
