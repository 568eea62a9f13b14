"""From resampled values to intervals and p-values.

A plain bootstrap knows only the rows that it has seen: a perfect score stays perfect. So each
resample also gets one unseen row, the worst possible in half of them and the best in the others.
For a proportion this gives precisely the mid-p Clopper-Pearson interval; its effect fades as 1/n.
"""

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from ..._core.arrays import Array
from .blocks import Block
from .cases import Case
from .draws import Draws, is_flat
from .losses import largest_gap

_MIN_UNITS = 4


def _lifts(case: Case, draws: Draws) -> Array:
    """What the unseen row adds to each resample. Reversed, good rows take the place of bad ones."""
    n_resamples = draws.replicates.shape[-1]
    half = n_resamples // 2
    weights = -np.log((np.arange(half) + 0.5) / half)  # evenly spread exponentials
    lifts = np.zeros(draws.replicates.shape)
    for side, bound, step in zip((1, -1), case.metric.bounds, (-draws.down, draws.up), strict=True):
        out, replicates = lifts[:, ::side][:, :half], draws.replicates[:, ::side][:, :half]
        if np.isinf(bound):
            out[:] = step[:, None] * weights
        else:  # the row's share of the weight pulls the value towards the bound
            share = np.clip(np.nan_to_num(step / (bound - case.value)), 0, 0.5)
            out[:] = np.expm1((share / (share - 1))[:, None] * weights) * (replicates - bound)
    return lifts


def has_few(units: Array) -> Array:
    return units < _MIN_UNITS - 1e-9


def _small_sample(units: Array) -> tuple[Array, Array]:
    """By how much resampling understates the spread, and Student's degrees of freedom."""
    freedom = np.where(has_few(units), np.nan, np.minimum(units - 1, 1e12))
    return np.sqrt(1 + 2 / freedom), freedom


def interval(case: Case, draws: Draws, level: float) -> Array:
    """The lower and upper limits: NaN for too few units, or if nothing varies."""
    value, tail = case.value, (1 - level) / 2
    replicates = draws.replicates + _lifts(case, draws)
    replicates.sort(-1)
    place = np.array([tail, 1 - tail]) * (replicates.shape[-1] + 1) - 1
    place = place.clip(0, replicates.shape[-1] - 1)
    below, above = (
        replicates[:, np.floor(place).astype(int)],
        replicates[:, np.ceil(place).astype(int)],
    )
    reach = (below + (above - below) * (place % 1)).T - value
    scale, freedom = _small_sample(draws.units)
    reach *= scale * stdtrit(freedom, tail) / ndtri(tail)
    reach = np.array([np.minimum(reach[0], 0), np.maximum(reach[1], 0)])
    limits = np.clip(value + reach, *case.metric.bounds)
    return np.where(is_flat(limits.T, value), np.nan, limits)


def _size(deviations: Array) -> Array:
    return np.sqrt(np.einsum("gr,gr->g", deviations, deviations) / deviations.shape[-1])


def compare(block: Block, cases: list[Case], draws: list[Draws]) -> tuple[Array, Array]:
    """The first case less the second: its limits and p-value, and whether the two never differ."""
    ours, theirs = (own.replicates - own.replicates.mean(-1, keepdims=True) for own in draws)
    deviations = ours - theirs
    alike = is_flat(deviations, abs(cases[0].value) + abs(cases[1].value))
    # The unseen row is good for one model and bad for the other. Predicted classes can always differ
    # like that; scores and errors do so only about as far as the two models are seen to part ways.
    lifts = _lifts(cases[0], draws[0]) - _lifts(cases[1], draws[1])[:, ::-1]
    if draws[0].moves is not None:
        gap = largest_gap(block, *draws)
        lifts *= np.where(alike, 1, np.fmin(2**0.5 * gap / _size(lifts), 1))[:, None]
    elif not cases[0].is_discrete:
        room = np.maximum(np.hypot(_size(ours), _size(theirs)), _size(lifts))
        lifts *= np.where(alike, 1, np.fmin(_size(deviations) / room, 1))[:, None]
    deviations += lifts
    # Each side's own spread keeps the skew, and gives p-values far below one over the resamples.
    falls = np.minimum(deviations, 0)
    rises = deviations - falls
    scale, freedom = _small_sample(np.minimum(draws[0].units, draws[1].units))
    spread = 2**0.5 * scale * np.array([_size(falls), _size(rises)])
    spread = np.where(spread.min(0) > 0, spread, np.nan)
    diff, span = cases[0].value - cases[1].value, np.ptp(cases[0].metric.bounds)
    limits = diff + spread * [[1], [-1]] * stdtrit(
        freedom, (1 - block.settings.confidence_level) / 2
    )
    p_value = 2 * stdtr(freedom, -abs(diff) / np.where(diff > 0, *spread))
    return np.vstack([limits.clip(-span, span), p_value]), alike


def holm(p_values: Array) -> Array:
    """Holm's adjustment for all the tests together. NaN is no test."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    scaled = p_values[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return adjusted
