"""A result follows the unit of the target, however large or small that is."""

from functools import partial

import numpy as np
import pytest

from fasteval import metrics

Y = np.array([1.0, 4, 2, 8, 5, 7])
PREDICTED = np.array([2.0, 3, 2, 5, 8, 7])
WEIGHTS = np.array([1.0, 2, 0, 3, 1, 2])
DEGREES = [
    (metrics.mean_squared_error, 2),
    (metrics.root_mean_squared_error, 1),
    (metrics.mean_absolute_error, 1),
    (metrics.median_absolute_error, 1),
    (metrics.mean_pinball_loss, 1),
    (metrics.r2_score, 0),
    (metrics.explained_variance_score, 0),
    (metrics.d2_absolute_error_score, 0),
    (metrics.d2_tweedie_score, 0),
    (partial(metrics.d2_tweedie_score, power=1.5), 0),
]


@pytest.mark.parametrize(
    ("metric", "degree", "exponent"),
    [
        (metric, degree, exponent)
        for metric, degree in DEGREES
        for exponent in (-1000, -565, -530, -400, 510, 565, 1020)
        if abs(degree * exponent) <= 1020
    ],
)
@pytest.mark.parametrize("weights", [None, WEIGHTS, WEIGHTS * 1e-90, WEIGHTS * 1e90])
def test_extreme_units(metric, degree, exponent, weights):
    want = np.ldexp(metric(Y, PREDICTED, sample_weight=weights), degree * exponent)
    got = metric(np.ldexp(Y, exponent), np.ldexp(PREDICTED, exponent), sample_weight=weights)
    assert type(got) is float
    assert got == pytest.approx(want, rel=1e-12, abs=0)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_each_output_has_its_own_unit(mode):
    units = np.array([1e-170, 1, 1e170])
    y, predicted = Y[:, None] * units, PREDICTED[:, None] * units
    predicted[:, 2] = y[:, 2]
    r2, rmse = 1 - 20 / 37.5, (20 / 6) ** 0.5
    raw = {"multioutput": "raw_values"}
    np.testing.assert_allclose(metrics.r2_score(y, predicted, **raw), [r2, r2, 1])
    np.testing.assert_allclose(
        metrics.root_mean_squared_error(y, predicted, **raw), [rmse * 1e-170, rmse, 0]
    )
    assert metrics.r2_score(y, predicted, multioutput="variance_weighted") == 1


def test_tiny_errors_are_errors():
    assert metrics.r2_score([0, 0], [0, 1e-170]) == 0
    assert metrics.root_mean_squared_error([1e300, 0], [1e300, 1e-170]) == pytest.approx(
        1e-170 / 2**0.5, rel=1e-12, abs=0
    )


def test_a_huge_row_without_weight_is_ignored():
    y, predicted, weights = [1e200, 1, 3], [0, 2, 3], [0, 1, 1]
    assert metrics.mean_squared_error(y, predicted, sample_weight=weights) == 0.5
    assert metrics.r2_score(y, predicted, sample_weight=weights) == 0.5


@pytest.mark.parametrize("kind", ["m8", "M8"])
def test_times_count_in_the_finer_unit(kind):
    seconds, millis = np.array([1, 2], f"{kind}[s]"), np.array([1000, 2500], f"{kind}[ms]")
    assert metrics.mean_absolute_error(seconds, millis) == 250
    with pytest.raises(ValueError, match="y_pred contains NaN or missing"):
        metrics.mean_absolute_error(seconds, np.array([1, "NaT"], seconds.dtype))
    with pytest.raises(ValueError, match="y_true must hold real numbers"):
        metrics.mean_absolute_error(seconds, [1, 2])
