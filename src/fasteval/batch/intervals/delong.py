"""DeLong's interval and paired test for the ROC AUC of independent, unweighted rows."""

import numpy as np
from scipy.special import ndtr, ndtri

from ..._core.arrays import Array
from ..._kernels import placements
from .blocks import Block
from .cases import Case
from .ranks import rank_binary

# The normal approximation needs rows of the rarer class, and pairs ordered either way among them.
_MIN_CLASS_ROWS = 10
_MIN_INFORMATION = 2


def applies(block: Block, case: Case) -> bool:
    return block.is_plain and case.metric.name == "roc_auc" and case.values.ndim == 1


def _deviations(block: Block, case: Case) -> Array:
    def by_row() -> Array:
        rows, positive, ends, bounds = rank_binary(block, case)
        deviations = np.empty(len(rows))
        deviations[rows] = placements.deviations(positive, ends, bounds, case.value)
        return deviations

    return block.once(("deviations", id(case.truth), id(case.values)), by_row)


def _standard_error(block: Block, deviations: Array, *cases: Case) -> Array:
    """NaN where the method does not hold."""
    error = np.sqrt(np.add.reduceat(deviations * deviations, block.bounds[:-1]))
    positives = np.add.reduceat(cases[0].truth, block.bounds[:-1], dtype=np.int64)
    rarer = np.minimum(positives, block.sizes - positives)
    information = rarer * np.max([case.value * (1 - case.value) for case in cases], axis=0)
    holds = (rarer >= _MIN_CLASS_ROWS) & (information >= _MIN_INFORMATION) & (error > 1e-14)
    return np.where(holds, error, np.nan)


def _reach(block: Block, error: Array) -> Array:
    return np.array([-error, error]) * ndtri((1 + block.settings.confidence_level) / 2)


def interval(block: Block, case: Case) -> Array:
    """The lower and upper limits."""
    error = _standard_error(block, _deviations(block, case), case)
    return np.clip(case.value + _reach(block, error), 0, 1)


def compare(block: Block, case: Case, baseline: Case) -> Array:
    """The lower and upper limits of the difference, and its p-value."""
    deviations = _deviations(block, case) - _deviations(block, baseline)
    error, diff = _standard_error(block, deviations, case, baseline), case.value - baseline.value
    return np.vstack([np.clip(diff + _reach(block, error), -1, 1), 2 * ndtr(-abs(diff) / error)])
