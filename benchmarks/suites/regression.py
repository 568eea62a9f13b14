"""Every regression metric; then the main ones on integers and on several outputs."""

from functools import partial

import numpy as np

from .. import peers
from ..harness import Case, drop_in, usual_target
from ..inputs import weights
from ..untuned import VALUES
from .functions import FUNCTIONS, OPTIONS

MAIN = ["mean_squared_error", "r2_score", "median_absolute_error"]
POWERS = {"mean_tweedie_deviance": (0, 1.3, 3), "d2_tweedie_score": (0, 1, 1.5)}
NEEDS_ROWS = ("median_absolute_error", "d2_pinball_score", "d2_absolute_error_score")


def data(rows, outputs=(), convert=np.asarray, weighted=False):
    rng = np.random.default_rng(0)
    y_true = 1 + rng.gamma(3, 20, (rows, *outputs))
    y_pred = 1 + y_true * rng.lognormal(0, 0.3, y_true.shape)
    return convert(y_true), convert(y_pred), *[{"sample_weight": weights(rows)}] * weighted


def case(function, options, rows, detail="", **shape):
    headline = function == "mean_squared_error" and not detail
    streams = function not in NEEDS_ROWS and not detail and rows >= 10**6
    return Case(
        function + "".join(f", {key}={value}" for key, value in options.items()) + detail,
        rows,
        partial(data, rows, **shape),
        drop_in("metrics", function, **options)
        | ({} if detail else peers.calls(function, options)),
        over_reference=usual_target(rows, large=3),
        over_peer=3 if headline and rows == 10**7 else 2,
        max_extra_bytes=2e6 if streams else None,
        core=headline,
    )


def cases():
    for function in FUNCTIONS[VALUES]:
        powers = [{"power": power} for power in POWERS.get(function, ())]
        for options in powers or [OPTIONS.get(function, {})]:
            for rows in [1_000, 10**6] + [10**5, 10**7] * (function in MAIN):
                yield case(function, options, rows)
    for function in MAIN:
        for rows in 1_000, 10**6:
            for dtype in ("int64", "int16"):
                yield case(
                    function, {}, rows, f", {dtype}", convert=partial(np.asarray, dtype=dtype)
                )
        for rows, outputs in (1_000, 3), (10**6, 2), (10**6, 10), (10**4, 1_000):
            for name, shape in {
                "": {},
                ", weights": {"weighted": True},
                " by column": {"convert": np.asfortranarray},
            }.items():
                detail = f", {outputs} outputs{name}"
                yield case(function, {}, rows, detail, outputs=(outputs,), **shape)
