"""Metrics over counts of classes, and the clustering scores."""

from functools import partial

import numpy as np

from .. import inputs
from ..harness import OURS, REFERENCE, Case, drop_in, usual_target

SIZES = (1_000, 1_000_000)
FLAT_MEMORY = 4e6


def _fastmetrics(name, y_true, y_pred):
    import fastmetrics

    return partial(getattr(fastmetrics, name), y_true, y_pred)


def _rsklearn(name, options, y_true, y_pred):
    import rsklearn.metrics

    return partial(getattr(rsklearn.metrics, name), y_true, y_pred, **options)


def _rapidstats(y_true, y_pred):
    import polars as pl
    import rapidstats.metrics

    y_true, y_pred = pl.Series(y_true).cast(pl.Boolean), pl.Series(y_pred).cast(pl.Boolean)
    return lambda: rapidstats.metrics.confusion_matrix(y_true, y_pred).fbeta


def _polarbearings(name, y_true, y_pred):
    import polarbearings
    import polars as pl

    frame, metric = pl.DataFrame({"y": y_true, "p": y_pred}), getattr(polarbearings, name)("y", "p")
    return lambda: frame.select(metric).item()


def _polars_ds(y_true, y_pred):
    import polars as pl
    import polars_ds

    frame = pl.DataFrame({"y": y_true, "p": y_pred.astype(float)})
    metric = polars_ds.query_confusion_matrix("y", "p", all_metrics=True).struct.field("f1")
    return lambda: frame.select(metric).item()


FASTMETRICS = ("accuracy_score", "f1_score", "precision_score", "recall_score", "jaccard_score")
POLARBEARINGS = {
    "f1_score": "f1_score",
    "precision_score": "precision",
    "recall_score": "recall",
    "jaccard_score": "jaccard_score",
    "accuracy_score": "accuracy",
    "balanced_accuracy_score": "balanced_accuracy",
    "matthews_corrcoef": "matthews_corrcoef",
    "cohen_kappa_score": "cohens_kappa",
}


def _peers(function, classes, options):
    peers = {}
    if classes == 2 and function in (*FASTMETRICS, "balanced_accuracy_score"):
        peers["fastmetrics"] = partial(_fastmetrics, f"fast_{function}")
    if classes == 2 and function in POLARBEARINGS:
        peers["polarbearings"] = partial(_polarbearings, POLARBEARINGS[function])
    if function in (
        "accuracy_score",
        "confusion_matrix",
        "f1_score",
        "precision_score",
        "recall_score",
    ):
        peers["r-scikit-learn"] = partial(_rsklearn, function, options)
    if classes == 2 and function == "f1_score":
        peers["rapidstats"] = _rapidstats
        peers["polars-ds"] = _polars_ds
    return peers


def _case(function, rows, classes=2, targets=None, core=False, **options):
    title = ", ".join([function, f"{classes} classes", *(f"{k}={v}" for k, v in options.items())])
    return Case(
        title,
        rows,
        partial(inputs.labels, rows, classes),
        drop_in("metrics", function, **options) | _peers(function, classes, options),
        *(targets or (usual_target(rows), 2)),
        max_extra_bytes=FLAT_MEMORY if classes <= 100 and core else None,
        core=core,
    )


def _headline():
    for rows, targets in [(1_000, (200, 2)), (100_000, (200, 2)), (10_000_000, (300, 8))]:
        yield _case("f1_score", rows, 2, targets, core=True)
    for rows, targets in [(1_000, (150, 2)), (100_000, (60, 3)), (10_000_000, (120, 8))]:
        yield _case("confusion_matrix", rows, 10, targets, core=True)
    # Between those rows, the lesser of the neighbours' targets.
    for rows in (100, 10_000, 300_000, 1_000_000):
        yield _case("f1_score", rows, 2, (200, 2))
        for classes in (3, 10, 17, 100):
            yield _case("confusion_matrix", rows, classes, (60, 2 if rows < 100_000 else 3))
        yield _case("f1_score", rows, 10, (60, 2), average="macro")


def _as_negative_class(function, rows):
    """Specificity and NPV are the other class's recall and precision."""
    twin = {"specificity_score": "recall_score", "npv_score": "precision_score"}[function]
    calls = {
        OURS: drop_in("metrics", function)[OURS],
        REFERENCE: drop_in("metrics", twin, pos_label=0)[REFERENCE],
    }
    return Case(function, rows, partial(inputs.labels, rows), calls, usual_target(rows))


def _every_function(rows):
    for function in ("precision_score", "recall_score", "jaccard_score", "class_likelihood_ratios"):
        yield _case(function, rows)
    for function in ("accuracy_score", "balanced_accuracy_score", "matthews_corrcoef"):
        yield _case(function, rows)
    yield _case("cohen_kappa_score", rows)
    yield _case("fbeta_score", rows, beta=2)
    yield _as_negative_class("specificity_score", rows)
    yield _as_negative_class("npv_score", rows)
    for function in (
        *("accuracy_score", "balanced_accuracy_score", "zero_one_loss", "hamming_loss"),
        *("matthews_corrcoef", "cohen_kappa_score", "multilabel_confusion_matrix"),
        *("precision_recall_fscore_support", "classification_report", "pair_confusion_matrix"),
        *("rand_score", "adjusted_rand_score", "fowlkes_mallows_score", "mutual_info_score"),
        *("normalized_mutual_info_score", "homogeneity_score", "completeness_score"),
        *("v_measure_score", "homogeneity_completeness_v_measure"),
    ):
        yield _case(function, rows, 10)
    for average in ("micro", "weighted"):
        yield _case("f1_score", rows, 10, average=average)
    yield _case("f1_score", rows, 10, average="macro", labels=[7, 2])
    yield _case("confusion_matrix", rows, 10, labels=[7, 2])
    yield _case("confusion_matrix", rows, 10, normalize="true")
    yield _case("cohen_kappa_score", rows, 10, weights="quadratic")
    many = min(rows // 4, 10_000)
    yield _case("f1_score", rows, many, average="macro")
    yield _case("confusion_matrix", rows, min(many, 1000))
    for function in (
        "accuracy_score",
        "matthews_corrcoef",
        "adjusted_rand_score",
        "v_measure_score",
    ):
        yield _case(function, rows, many)


def _converted(rows, classes, convert):
    return tuple(map(convert, inputs.labels(rows, classes)))


def _weighted(rows, classes):
    return *inputs.labels(rows, classes), {"sample_weight": inputs.weights(rows)}


def _indicators(rows, convert):
    return tuple(
        convert(side.reshape(-1, 10)) for side in inputs.labels(rows * 10, shares=[0.8, 0.2])
    )


def _csr(matrix):
    from scipy.sparse import csr_array

    return csr_array(matrix)


def _every_input(rows):
    def case(title, data, function="f1_score", **options):
        return Case(
            f"{function}, {title}",
            rows,
            data,
            drop_in("metrics", function, **options),
            usual_target(rows),
        )

    forms = {
        **inputs.LABEL_CONTAINERS,
        **{
            dtype: partial(np.asarray, dtype=dtype) for dtype in ("bool", "uint8", "float32", ">i4")
        },
        "-1 and 1": lambda y: 2 * y - 1,
        "huge ids": lambda y: y * 2**60,
        "sorted": np.sort,
    }
    for title, convert in forms.items():
        yield case(title, partial(_converted, rows, 2, convert), average="macro")
        yield case(title, partial(_converted, rows, 2, convert), "accuracy_score")
    for title, convert in {"NumPy": np.asarray, **inputs.LABEL_CONTAINERS}.items():
        if "nullable" not in title:
            data = partial(
                _converted, rows, 10, lambda y, convert=convert: convert(inputs.words(y))
            )
            yield case(f"strings, {title}", data, "accuracy_score")
    yield case("weighted", partial(_weighted, rows, 2))
    for function in ("accuracy_score", "confusion_matrix", "cohen_kappa_score"):
        yield case("weighted, 10 classes", partial(_weighted, rows, 10), function)
    for title, convert in {"dense multilabel": np.asarray, "sparse multilabel": _csr}.items():
        data = partial(_indicators, rows, convert)
        yield case(title, data, "accuracy_score")
        yield case(title, data, "hamming_loss")
        for average in ("macro", "samples"):
            yield case(f"{title}, {average}", data, average=average, zero_division=0)


def cases():
    yield from _headline()
    for rows in SIZES:
        yield from _every_function(rows)
        yield from _every_input(rows)
