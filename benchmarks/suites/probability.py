"""Log loss, Brier score, their D2 scores and hinge loss, for two classes and for many."""

from functools import partial

import numpy as np

from .. import peers
from ..harness import Case, drop_in, usual_target
from ..inputs import class_scores, scores, words

FUNCTIONS = ["log_loss", "brier_score_loss", "d2_log_loss_score", "d2_brier_score", "hinge_loss"]


def binary(rows, labels=np.asarray):
    y_true, y_proba = scores(rows)
    return labels(y_true), y_proba


def multiclass(rows, classes, order="C", dtype=float, one_hot=False):
    y_true, y_proba = class_scores(rows, classes)
    y_proba = np.asarray(y_proba, dtype, order)
    return np.eye(classes, dtype=int)[y_true] if one_hot else y_true, y_proba


def case(function, detail, rows, make, **more):
    calls = drop_in("metrics", function) | ({} if detail else peers.calls(function))
    tolerance = 1e-5 if "float32" in detail else 1e-9
    target = usual_target(rows)
    return Case(function + detail, rows, make, calls, target, tolerance=tolerance, **more)


def cases():
    for function in FUNCTIONS:
        for rows in [1_000, 10**6] + [10**5, 10**7] * bool(peers.calls(function)):
            headline = function == "log_loss"
            over_peer = 8 if headline and rows == 10**7 else 2
            more = {"over_peer": over_peer, "core": headline, "max_extra_bytes": 2e6}
            yield case(function, "", rows, partial(binary, rows), **more)
        for rows in 1_000, 10**6:
            yield case(
                function, ", labels -1 and 1", rows, partial(binary, rows, lambda y: 2 * y - 1)
            )
        shapes = [(1_000, 3), (1_000, 10), (10**6, 3), (10**6, 10), (10**5, 100), (10**4, 1_000)]
        for rows, classes in shapes + [(1_000, 2), (10**6, 2)] * (function != "hinge_loss"):
            yield case(function, f", {classes} columns", rows, partial(multiclass, rows, classes))
    for rows in 1_000, 10**6:
        yield case("log_loss", ", text", rows, partial(binary, rows, words))
        for detail, options in {
            "by column": {"order": "F"},
            "float32": {"dtype": np.float32},
            "one-hot": {"one_hot": True},
        }.items():
            make = partial(multiclass, rows, 10, **options)
            yield case("log_loss", f", 10 columns, {detail}", rows, make)
