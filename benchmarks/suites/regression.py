"""Every regression metric; then the main ones on other dtypes, layouts and containers."""

from functools import partial
from importlib import import_module

import numpy as np

from ..harness import Case, drop_in, usual_target
from ..inputs import CONTAINERS, weights

# A function and its options, with its name in each peer that has it.
FUNCTIONS = [
    ("mean_squared_error", {}, {"polarbearings": "mse", "polars-ds": "query_l2"}),
    ("root_mean_squared_error", {}, {"polarbearings": "rmse"}),
    ("mean_absolute_error", {}, {"polarbearings": "mae", "polars-ds": "query_l1"}),
    ("mean_absolute_percentage_error", {}, {"polarbearings": "mape", "polars-ds": "query_mape"}),
    ("mean_squared_log_error", {}, {}),
    ("root_mean_squared_log_error", {}, {}),
    ("max_error", {}, {"polars-ds": "query_l_inf"}),
    ("r2_score", {}, {"rapidstats": "r2", "polars-ds": "query_r2"}),
    ("explained_variance_score", {}, {}),
    ("median_absolute_error", {}, {}),
    ("mean_pinball_loss", {"alpha": 0.9}, {}),
    ("d2_pinball_score", {"alpha": 0.9}, {}),
    ("d2_absolute_error_score", {}, {}),
    ("mean_poisson_deviance", {}, {}),
    ("mean_gamma_deviance", {}, {}),
    *[("mean_tweedie_deviance", {"power": power}, {}) for power in (0, 1.3, 3)],
    *[("d2_tweedie_score", {"power": power}, {}) for power in (0, 1, 1.5)],
]
MAIN = ["mean_squared_error", "r2_score", "median_absolute_error"]
NEEDS_ROWS = ("median_absolute_error", "d2_pinball_score", "d2_absolute_error_score")
ARRAY_PEERS = {
    "rapidstats": (
        "rapidstats.metrics",
        ["mean_squared_error", "root_mean_squared_error", "r2_score"],
    ),
    "r-scikit-learn": (
        "rsklearn.metrics",
        ["mean_squared_error", "mean_absolute_error", "r2_score"],
    ),
    "dask-ml": (  # its r2_score and log_loss fail with current Dask and scikit-learn
        "dask_ml.metrics",
        [
            "mean_squared_error",
            "mean_absolute_error",
            "mean_absolute_percentage_error",
            "mean_squared_log_error",
        ],
    ),
}


def on_arrays(module, name, *columns):
    if module.startswith("dask"):
        import dask.array

        columns = [dask.array.from_array(c, chunks=len(c) // 2 + 1) for c in columns]
    if module.startswith("rapidstats"):
        columns = map(CONTAINERS["Polars"], columns)
    return partial(getattr(import_module(module), name), *columns)


def on_frame(module, name, options, y_true, y_pred):
    import polars as pl

    frame = pl.DataFrame({"y_true": y_true, "y_pred": y_pred})
    expression = getattr(import_module(module), name)("y_true", "y_pred", **options)
    return lambda: frame.select(expression).item()


def peer_calls(function, options, names):
    bearings = names.get("polarbearings", function)
    calls = {"polarbearings": partial(on_frame, "polarbearings", bearings, options)}
    if "polars-ds" in names:
        calls["polars-ds"] = partial(on_frame, "polars_ds", names["polars-ds"], {})
    for peer, (module, functions) in ARRAY_PEERS.items():
        if function in functions:
            calls[peer] = partial(on_arrays, module, names.get(peer, function))
    return calls


def data(rows, outputs=(), convert=np.asarray, weighted=False):
    rng = np.random.default_rng(0)
    y_true = 1 + rng.gamma(3, 20, (rows, *outputs))
    y_pred = 1 + y_true * rng.lognormal(0, 0.3, y_true.shape)
    return convert(y_true), convert(y_pred), *[{"sample_weight": weights(rows)}] * weighted


def case(function, options, rows, detail="", peers=None, tolerance=1e-9, **shape):
    headline = function == "mean_squared_error" and not detail
    streams = function not in NEEDS_ROWS and not detail and rows >= 10**6
    return Case(
        function + "".join(f", {key}={value}" for key, value in options.items()) + detail,
        rows,
        partial(data, rows, **shape),
        drop_in("metrics", function, **options) | (peers or {}),
        over_reference=usual_target(rows, large=3),
        over_peer=3 if headline and rows == 10**7 else 2,
        max_extra_bytes=2e6 if streams else None,
        core=headline,
        tolerance=tolerance,
    )


def cases():
    for function, options, names in FUNCTIONS:
        for rows in [1_000, 10**6] + [10**5, 10**7] * (function in MAIN):
            yield case(function, options, rows, peers=peer_calls(function, options, names))
        for rows in [1_000, 10**6] * (function != "max_error"):
            yield case(function, options, rows, ", weights", weighted=True)
    variants = CONTAINERS | {
        dtype: partial(np.asarray, dtype=dtype) for dtype in ("float32", "int64", "int16")
    }
    for function in MAIN:
        for rows in 1_000, 10**6:
            for name, convert in variants.items():
                yield case(function, {}, rows, f", {name}", tolerance=1e-5, convert=convert)
        for rows, outputs in (1_000, 3), (10**6, 2), (10**6, 10), (10**4, 1_000):
            for name, shape in {
                "": {},
                ", weights": {"weighted": True},
                " by column": {"convert": np.asfortranarray},
            }.items():
                detail = f", {outputs} outputs{name}"
                yield case(function, {}, rows, detail, outputs=(outputs,), **shape)
