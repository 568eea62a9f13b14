"""The ranking metrics and the curves."""

from functools import partial
from importlib import import_module

import numpy as np

from .. import inputs
from ..harness import PACKAGES, Case, drop_in, usual_target

SMALL, LARGE = 1_000, 1_000_000
CURVES = {"roc_curve": "roc_curve", "precision_recall_curve": "pr_curve", "det_curve": "det_curve"}
AREAS = {"roc_auc_score": "roc_auc", "average_precision_score": "average_precision"}

CORNERS = {
    "0.1% positives": lambda y, s: inputs.scores(len(y), positives=0.001),
    "sorted": lambda y, s: (y[s.argsort()], np.sort(s)),
    "constant": lambda y, s: (y, np.full(len(s), 0.5)),
    "100 distinct scores": lambda y, s: (y, s.round(2)),
    "half are zero": lambda y, s: (y, np.where(s < 0.5, 0, s)),
    "tiny scores": lambda y, s: (y, s * 1e-310),
    "saturated": lambda y, s: (y, 1 / (1 + (1 / s - 1) ** 12)),
    "logits": lambda y, s: (y, np.log(s / (1 - s))),
    "float32": lambda y, s: (y.astype(bool), s.astype(np.float32)),
    "int64 scores": lambda y, s: (y, (s * 2**62).astype(np.int64)),
    "labels -1 and 1": lambda y, s: (2 * y - 1, s),
}


def _weights(more):
    return more[0]["sample_weight"] if more else None


def _frame(y_true, y_score, *more):
    import polars as pl

    weights = {"w": _weights(more)} if more else {}
    return pl.DataFrame({"y": y_true.astype(bool), "s": y_score, **weights})


def _rapidstats(name, *data):
    return partial(getattr(import_module("rapidstats.metrics"), name), *_frame(*data))


def _scors(name, y_true, y_score, *more, **options):
    function = getattr(import_module("scors"), name)
    return partial(function, y_true.astype(np.uint8), y_score, weights=_weights(more), **options)


def _polarbearings(name, *data):
    frame, function = _frame(*data), getattr(import_module("polarbearings"), name)
    weight = "w" if "w" in frame else None
    if name.endswith("curve"):
        return lambda: function(frame, "y", "s", weight=weight).collect()
    query = function("y", "s", weight=weight)
    return lambda: frame.select(query).item()


def _polars_ds(y_true, y_score):
    frame = _frame(y_true, y_score).cast({"y": import_module("polars").UInt32})
    query = import_module("polars_ds").query_roc_auc("y", "s")
    return lambda: frame.select(query).item()


def _plain(module, name, *data):
    return partial(getattr(import_module(module), name), *data)


def _peers(function, weighted):
    """Not fastmetrics, whose AUC is of labels. polarbearings' curves are tables of other shape."""
    if function in CURVES:
        return {"polarbearings": partial(_polarbearings, CURVES[function])}
    if function not in AREAS:
        return {}
    peers = {"rapidstats": _rapidstats, "scors": _scors, "polarbearings": _polarbearings}
    peers = {library: partial(prepare, AREAS[function]) for library, prepare in peers.items()}
    if function == "roc_auc_score" and not weighted:
        peers["polars-ds"] = _polars_ds
        peers["scikit-learn-intelex"] = partial(_plain, "sklearnex.metrics", function)
    return peers


def _case(function, rows, data, note="", weighted=False, peers=None, targets=None, **options):
    def with_weights():
        return *data(rows), {"sample_weight": inputs.weights(rows)}

    notes = [note, *(f"{name}={value}" for name, value in options.items()), weighted * "weighted"]
    return Case(
        ", ".join(filter(None, [function, *notes])),
        rows,
        with_weights if weighted else partial(data, rows),
        drop_in("metrics", function, **options) | (peers or {}),
        **{"over_reference": usual_target(rows), "over_peer": 2} | (targets or {}),
    )


def _class_scores(n_classes, rows):
    rng = np.random.default_rng(0)
    y_true = rng.permutation(np.arange(rows) % n_classes)
    scores = rng.random((rows, n_classes))
    scores[np.arange(rows), y_true] += 0.3
    return y_true, scores / scores.sum(axis=1, keepdims=True)


def _label_scores(n_labels, rows):
    rng = np.random.default_rng(0)
    y_true = (rng.random((rows, n_labels)) < 0.3).astype(np.int64)
    y_true[:, :2] = np.eye(2, dtype=int)[np.arange(rows) % 2]  # every row has both outcomes
    return y_true, rng.random(y_true.shape) + 0.3 * y_true


def _gain_scores(n_items, rows):
    rng = np.random.default_rng(0)
    gains = rng.integers(0, 5, (rows, n_items))
    return gains, gains + 2 * rng.normal(size=gains.shape)


def _changed(change, rows):
    return change(*inputs.scores(rows))


def _contained(container, rows):
    return tuple(map(container, inputs.scores(rows)))


def _headline_cases():
    for function, rows, over_reference, over_peer in [
        ("roc_auc_score", SMALL, 100, 2),
        ("roc_auc_score", 100_000, 30, 3),
        ("roc_auc_score", 10_000_000, 50, 8),
        ("average_precision_score", 10_000_000, 8, 6),
    ]:
        targets = {"over_reference": over_reference, "over_peer": over_peer}
        targets["core"] = True
        targets["max_extra_bytes"] = 1.25 * 8 * rows if rows > LARGE else None
        yield _case(function, rows, inputs.scores, peers=_peers(function, False), targets=targets)


def _binary_cases(rows):
    for function in [*AREAS, *CURVES, "confusion_matrix_at_thresholds"]:
        for weighted in (False, True):
            if (function, rows, weighted) != ("roc_auc_score", SMALL, False):
                peers = _peers(function, weighted)
                yield _case(function, rows, inputs.scores, weighted=weighted, peers=peers)
    for function in CURVES:
        yield _case(function, rows, inputs.scores, drop_intermediate=function != "roc_curve")
    peers = {"scors": partial(_scors, "roc_auc", max_fpr=0.1)}
    yield _case("roc_auc_score", rows, inputs.scores, peers=peers, max_fpr=0.1)
    yield _case("top_k_accuracy_score", rows, inputs.scores, "binary", k=1)
    yield _case("auc", rows, partial(_changed, lambda _, s: (np.sort(s), s)))
    for note, change in CORNERS.items():
        peers = {} if "labels" in note or "int64" in note else _peers("roc_auc_score", False)
        yield _case("roc_auc_score", rows, partial(_changed, change), note, peers=peers)
        yield _case("roc_curve", rows, partial(_changed, change), note, weighted=True)
    for note, container in inputs.CONTAINERS.items():
        for function in ("roc_auc_score", "roc_curve"):
            yield _case(function, rows, partial(_contained, container), note)
    words = partial(_changed, lambda y, s: (inputs.words(y), s))
    yield _case("roc_auc_score", rows, words, "string labels")


def _at_thresholds(package, y_true, y_score):
    metrics = import_module(f"{package}.metrics")
    return partial(metrics.metric_at_thresholds, y_true, y_score, metrics.f1_score)


def _matrix_cases(rows):
    looped = min(rows, 100_000)  # where scikit-learn loops over the rows in Python
    classes, labels, gains = (partial(f, 10) for f in (_class_scores, _label_scores, _gain_scores))
    for weighted in (False, True):
        ten = partial(_case, note="10 columns", weighted=weighted)
        yield ten("roc_auc_score", rows, classes, multi_class="ovr")
        yield ten("average_precision_score", rows, classes)
        yield ten("roc_auc_score", rows, labels, average="micro")
        yield ten("top_k_accuracy_score", rows, classes)
        yield ten("coverage_error", rows, labels)
        yield ten("label_ranking_average_precision_score", min(rows, 20_000), labels)
        yield ten("label_ranking_loss", looped, labels)
        for function in ("dcg_score", "ndcg_score"):
            yield ten(function, looped, gains)
            yield ten(function, rows, gains, ignore_ties=True)
    yield _case("roc_auc_score", rows, classes, "10 columns", multi_class="ovo")
    yield _case("roc_auc_score", min(rows, 5_000), labels, "10 columns", average="samples")
    width, wide_rows = (100, rows) if rows == SMALL else (1_000, 10_000)
    wide = partial(_case, rows=wide_rows, note=f"{width:,} columns")
    yield wide("roc_auc_score", data=partial(_class_scores, width), multi_class="ovr")
    yield wide("top_k_accuracy_score", data=partial(_class_scores, width), k=5)
    yield wide("coverage_error", data=partial(_label_scores, width))
    yield wide("label_ranking_loss", data=partial(_label_scores, width))
    yield wide("ndcg_score", data=partial(_gain_scores, width))
    yield wide("ndcg_score", data=partial(_gain_scores, width), k=10, ignore_ties=True)


def cases():
    yield from _headline_cases()
    for rows in (SMALL, LARGE):
        yield from _binary_cases(rows)
        yield from _matrix_cases(rows)
        yield Case(
            "metric_at_thresholds, F1, 11 thresholds",
            rows,
            partial(_changed, lambda y, s: (y, s.round(1)), rows),
            {library: partial(_at_thresholds, package) for library, package in PACKAGES.items()},
            usual_target(rows),
        )
