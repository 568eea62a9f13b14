"""Confidence intervals from ``evaluate``, against loops of resampled calls."""

from functools import partial

import numpy as np

from ..harness import OURS, REFERENCE, Case
from ..inputs import scores

RESAMPLES = 200  # rapidstats crashes on 1,000
FUNCTIONS = {
    "average_precision": "average_precision_score",
    "roc_auc": "roc_auc_score",
    "f1": "f1_score",
    "log_loss": "log_loss",
    "mean_squared_error": "mean_squared_error",
    "r2": "r2_score",
    "median_absolute_error": "median_absolute_error",
}
IN_RAPIDSTATS = ("average_precision", "roc_auc", "mean_squared_error", "r2")


def _ours(metric, n_groups, y, score):
    from fasteval import evaluate

    data = {"y": y, "score": score, "group": np.arange(len(y)) % n_groups}
    options = {"confidence_level": 0.95, "n_resamples": RESAMPLES, "random_state": 0}
    options |= {"metrics": metric, "by": "group" if n_groups > 1 else None}

    def call():
        result = evaluate(data, y_true="y", y_score="score", **options)
        return np.mean(result["ci_low"]), np.mean(result["ci_high"])

    return call


def _loop(metric, n_groups, y, score):
    from sklearn import metrics

    function, rng = getattr(metrics, FUNCTIONS[metric]), np.random.default_rng(0)
    score = score >= 0.5 if metric == "f1" else score

    def interval(y, score):
        draws = (rng.integers(len(y), size=len(y)) for _ in range(RESAMPLES))
        return np.quantile([function(y[rows], score[rows]) for rows in draws], [0.025, 0.975])

    return lambda: np.mean(
        [interval(y[g::n_groups], score[g::n_groups]) for g in range(n_groups)], 0
    )


def _rapidstats(metric, sampling, y, score):
    import polars as pl
    from rapidstats import Bootstrap

    method = getattr(Bootstrap(RESAMPLES, sampling_method=sampling, seed=0), metric)
    y = y.astype(bool if metric in ("average_precision", "roc_auc") else float)
    columns = pl.Series(y), pl.Series(score)
    return lambda: method(*columns)[::2]


def _case(name, metric, rows, n_groups=1, **targets):
    calls = {OURS: partial(_ours, metric, n_groups), REFERENCE: partial(_loop, metric, n_groups)}
    if metric in IN_RAPIDSTATS and n_groups == 1:
        for sampling in ("multinomial", "poisson"):
            calls[f"rapidstats/{sampling}"] = partial(_rapidstats, metric, sampling)
    # Each side draws its own resamples, so the limits agree only as far as chance lets them.
    tolerance = 3 * (n_groups / rows) ** 0.5
    return Case(name, rows, partial(scores, rows), calls, tolerance=tolerance, **targets)


def cases():
    headline = {"over_reference": 60, "over_peer": 20, "core": True}
    yield _case("Bootstrap interval of AP", "average_precision", 100_000, **headline)
    usual = {"over_reference": 20, "over_peer": 2}
    yield _case("Bootstrap interval of AP", "average_precision", 1_000, **usual)
    yield _case("Bootstrap intervals of AP, 50 groups", "average_precision", 5_000, 50, **usual)
    yield _case("DeLong interval of AUC, against a bootstrap", "roc_auc", 100_000, **usual)
    for metric in list(FUNCTIONS)[2:]:
        yield _case(
            f"Bootstrap interval of {metric}", metric, 100_000, over_reference=8, over_peer=2
        )
