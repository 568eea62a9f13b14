"""A metric's resampled values, and how far one unseen row could move it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..._core.arrays import Array
from .blocks import Block
from .cases import Case

_ROUNDING = 1e-10


class Draws(NamedTuple):
    """Arrays have an entry for each group, bar ``moves``."""

    replicates: Array  # and the resamples on the last axis
    down: Array  # how much the worst further row would lower the value
    up: Array
    units: Array  # how many independent units show the spread; infinite if the steps cover that
    moves: Any = None  # for a sum: what a copy of each unit would add to the value
    relabelled: Any = 0  # and what an average row would, under another label


def is_flat(replicates: Array, value: Array) -> Array:
    """Whether the resamples differ by rounding alone."""
    return np.ptp(replicates, axis=-1) <= _ROUNDING * abs(value)


def extreme_classes(weights: Array) -> tuple[Array, Array]:
    """Each group's commonest class, and the rarest other: one that occurs, if any does."""
    common = weights.argmax(-1)
    others = np.where(weights > 0, weights, np.finfo(float).max)
    others[np.arange(len(common)), common] = np.inf
    return common, others.argmin(-1)


def class_draws(
    block: Block, case: Case, replicates: Array, with_row: Callable[[Array], Array]
) -> Draws:
    """Draws of a metric of classes or ranks.

    ``with_row`` maps the weight of a row of each group and class to the metric's values after one
    more row, with each kind of row on the first axis.
    """

    def steps(of_units: bool) -> Array:
        moves = with_row(block.typical_weights(case, of_units)) - case.value
        return np.array([np.fmax.reduce(side, axis=0, initial=0) for side in (-moves, moves)])

    (low, high), value = case.metric.bounds, case.value
    if np.isfinite(high):  # resampling biases a nonlinear metric, as sampling did before
        replicates += (value - replicates.mean(-1))[:, None]
    by_row = steps(False)
    if not block.is_clustered:
        return Draws(replicates, by_row[0], by_row[1], np.full(len(value), np.inf))
    # A step is a row's if the rows of a cluster vary freely, and grows to a whole cluster's as they
    # go together. The spread tells which (Korn and Graubard); without any, assume the latter.
    by_cluster, room = steps(True), np.array([value - low, high - value])
    share = np.where(is_flat(replicates, value), np.inf, replicates.var(-1) / room.prod(0))
    down, up = np.fmax(by_row, np.fmin(share * room, by_cluster))
    units = np.fmin((high - low) / by_cluster.sum(0), block.effective_units)
    return Draws(replicates, down, up, units)
