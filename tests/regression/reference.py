"""The regression metrics for one output, in exact fractions or with a hundred digits."""

import math
from decimal import Decimal, localcontext
from fractions import Fraction
from functools import cache


def exact(values):
    return [Fraction(value) for value in values.tolist()]


def mean(values, weights):
    return sum(w * value for w, value in zip(weights, values, strict=True)) / sum(weights)


def variance(values, weights):
    centre = mean(values, weights)
    return mean([(value - centre) ** 2 for value in values], weights)


def quantile(values, weights, level):
    """Midway between the least and the greatest value that splits the weight at this level."""
    rows, reached, splitting = sorted(zip(values, weights, strict=True)), 0, []
    wanted = Fraction(level) * sum(weights)
    for value, weight in rows:
        if weight and reached <= wanted <= reached + weight:
            splitting.append(value)
        reached += weight
    return (splitting[0] + splitting[-1]) / 2


def pinball(y, predicted, alpha):
    return max(Fraction(alpha) * (y - predicted), (Fraction(alpha) - 1) * (y - predicted))


def _decimal(value):
    return Decimal(value.numerator) / value.denominator


@cache
def squared_log(y, predicted):
    with localcontext(prec=100):
        return Fraction((_decimal(1 + y).ln() - _decimal(1 + predicted).ln()) ** 2)


@cache
def deviance(y, mu, power):
    if power == 0 or y == mu:
        return (y - mu) ** 2
    with localcontext(prec=100):
        y, mu, q = _decimal(y), _decimal(mu), 2 - Decimal(power)
        if power == 1:
            half = (y * (y / mu).ln() if y else 0) - y + mu
        elif power == 2:
            half = (mu / y).ln() + y / mu - 1
        else:
            half = max(y, 0) ** q / (q * (q - 1)) - y * mu ** (q - 1) / (q - 1) + mu**q / q
        return Fraction(2 * half)


def skill(loss, baseline):
    return 1 - loss / baseline if baseline else int(loss == 0)


def metric(name, y_true, y_pred, sample_weight=None, alpha=0.5, power=0):
    y, predicted = exact(y_true), exact(y_pred)
    w = [1] * len(y) if sample_weight is None else exact(sample_weight)
    errors = [a - b for a, b in zip(y, predicted, strict=True)]

    def loss(function, *options, constant=None):
        guesses = predicted if constant is None else [constant] * len(y)
        return mean([function(a, b, *options) for a, b in zip(y, guesses, strict=True)], w)

    def d2_pinball():
        best = quantile(y, w, alpha)
        return skill(loss(pinball, alpha), loss(pinball, alpha, constant=best))

    def d2_tweedie():
        baseline = variance(y, w) and loss(deviance, power, constant=mean(y, w))
        return skill(loss(deviance, power), baseline)

    formulas = {
        "mean_squared_error": lambda: loss(deviance, 0),
        "root_mean_squared_error": lambda: math.sqrt(loss(deviance, 0)),
        "mean_absolute_error": lambda: mean(map(abs, errors), w),
        "mean_absolute_percentage_error": lambda: loss(
            lambda a, b: abs(a - b) / max(abs(a), Fraction(1, 2**52))
        ),
        "mean_squared_log_error": lambda: loss(squared_log),
        "root_mean_squared_log_error": lambda: math.sqrt(loss(squared_log)),
        "max_error": lambda: max(map(abs, errors)),
        "median_absolute_error": lambda: quantile(map(abs, errors), w, 0.5),
        "mean_pinball_loss": lambda: loss(pinball, alpha),
        "d2_pinball_score": d2_pinball,
        "d2_absolute_error_score": d2_pinball,
        "r2_score": lambda: skill(loss(deviance, 0), variance(y, w)),
        "explained_variance_score": lambda: skill(variance(errors, w), variance(y, w)),
        "mean_tweedie_deviance": lambda: loss(deviance, power),
        "mean_poisson_deviance": lambda: loss(deviance, 1),
        "mean_gamma_deviance": lambda: loss(deviance, 2),
        "d2_tweedie_score": d2_tweedie,
    }
    return float(formulas[name]())
