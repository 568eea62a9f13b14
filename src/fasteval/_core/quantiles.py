"""Quantiles, which no total can give: they need the rows."""

import numpy as np

from .._kernels import quantiles as kernel
from .._kernels.residuals import absolute_errors
from . import threads
from .arrays import Array, require_finite
from .groups import Groups
from .sums import Term, Value, ratio, sum_errors


def _quantiles(lines: Array, level: float, weights: Array | None, groups: Groups | None) -> Array:
    """Quantiles of shape (groups, lines). The lines are overwritten."""
    if weights is not None and not weights[weights.argmin()] >= 0:
        require_finite(weights, "sample_weight")
        raise ValueError("sample_weight must not be negative for a median or another quantile.")
    if groups is None:
        parts = min(len(lines), len(threads.chunk_slices(lines.size))) if len(lines) > 1 else 1
        if parts == 1:
            return kernel.select(lines, weights, None, level)
        return np.hstack(
            threads.map_tasks(
                lambda part: kernel.select(part, weights, None, level), np.array_split(lines, parts)
            )
        )
    bounds = np.zeros(groups.count + 1, np.int64)
    np.bincount(groups.codes, minlength=groups.count).cumsum(out=bounds[1:])
    columns = [*lines] if weights is None else [*lines, weights]
    columns = threads.map_tasks(lambda line: kernel.arrange(line, groups.codes, bounds), columns)
    weights = None if weights is None else columns.pop()
    parts = min(groups.count, len(threads.chunk_slices(lines.size)))
    cuts = [groups.count * part // parts for part in range(parts + 1)]
    found = threads.map_tasks(
        lambda part: np.hstack(
            [
                kernel.select(line[None], weights, bounds[cuts[part] : cuts[part + 1] + 1], level)
                for line in columns
            ]
        ),
        range(parts),
    )
    return np.vstack(found)


def _shaped(quantiles: Array, y_true: Array, groups: Groups | None) -> Value:
    if groups is None:
        return quantiles.item() if y_true.ndim == 1 else quantiles[0]
    return quantiles[:, 0] if y_true.ndim == 1 else quantiles


def median_error(
    y_true: Array, y_pred: Array, weights: Array | None = None, groups: Groups | None = None
) -> Value:
    """The median absolute error of each group and output; NaN for a group without weight."""
    errors = np.empty(y_true.shape, order="F")
    if not all(threads.map_chunks(absolute_errors, y_true, y_pred, errors)):
        require_finite(y_true, "y_true")
        require_finite(y_pred, "y_pred")
    lines = errors[None] if errors.ndim == 1 else errors.T
    return _shaped(_quantiles(lines, 0.5, weights, groups), y_true, groups)


def pinball_losses(
    y_true: Array, y_pred: Array, level: float, weights: Array | None, groups: Groups | None = None
) -> tuple[Value, Value]:
    """The mean pinball loss of the predictions, and that of the best constant."""
    term = Term("pinball", level)
    loss = sum_errors(y_true, y_pred, (term,), weights, groups).mean(term)
    best = _best_constants(y_true, level, weights, groups)
    if y_true.dtype.kind in "iu" and abs(best).max() >= 2**53:  # float64 has merged neighbours
        y_true = (y_true - y_true.min(axis=0)).astype(np.uint64)
        best = _best_constants(y_true, level, weights, groups)
    if groups is None:
        constant = np.ndarray(y_true.shape, float, best, strides=(0, 8)[: y_true.ndim])
    else:
        constant = _shaped(best, y_true, groups)[groups.codes]
    return loss, sum_errors(y_true, constant, (term,), weights, groups).mean(term)


def _best_constants(
    y_true: Array, level: float, weights: Array | None, groups: Groups | None
) -> Array:
    lines = np.array(y_true.T, float, order="C", ndmin=2)
    quantiles = _quantiles(lines, level, weights, groups)
    quantiles[quantiles != quantiles] = 0  # a group without weight, for which any constant will do
    return quantiles


def d2_absolute_error(
    y_true: Array, y_pred: Array, weights: Array | None = None, groups: Groups | None = None
) -> Value:
    """The D2 score of absolute errors for each group and output; NaN for a constant target."""
    return 1 - ratio(*pinball_losses(y_true, y_pred, 0.5, weights, groups))
