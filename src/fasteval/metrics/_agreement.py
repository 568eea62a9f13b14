"""Single numbers for how well predicted classes agree with the true ones."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._core import threads
from .._core.arrays import Array, check_weight_total
from .._core.classes import label_positions, unite_classes
from .._core.contingency import Contingency
from .._core.counts import ClassCounts, Outcomes
from .._core.division import divide
from .._core.errors import warn, warn_undefined
from .._core.labels import Labels
from .._core.multilabel import Multilabel
from .._core.options import Rule, boolean, checked, nan, one_of, real
from .._core.targets import encode_classes
from . import _count_formulas as formulas
from ._confusion import listed_classes, require_a_true_label
from ._counted import (
    Counts,
    count,
    from_counts,
    paired,
    single_label_counts,
    single_labels,
    warn_if_one_class,
)

_RATERS = ("y1", "y2")
_KAPPA_POWERS = {None: 0, "linear": 1, "quadratic": 2}


def _hits_and_misses(counts: Counts) -> formulas.Fraction:
    if not isinstance(counts, Multilabel):
        return formulas.hits_and_misses(counts.outcomes())
    missed = (counts.by_sample.fp | counts.by_sample.fn) != 0
    if counts.weights is None:
        return counts.total - np.count_nonzero(missed), np.count_nonzero(missed)
    weights = counts.weights.astype(float, copy=False)
    return (weights * ~missed).sum(), (weights * missed).sum()


def _matches(y_true: Any, y_pred: Any, sample_weight: Any) -> formulas.Fraction:
    """The hits and misses alone. Values that are surely labels are compared, never coded."""
    truth, guess, weights = paired(y_true, y_pred, sample_weight)
    if weights is None and isinstance(truth, np.ndarray) and isinstance(guess, np.ndarray):
        kinds = truth.dtype.kind, guess.dtype.kind
        if (kinds[0] in "iub" and kinds[1] in "iub") or kinds == ("U", "U"):
            hits = sum(threads.map_chunks(_count_equal, truth, guess))
            return hits, len(truth) - hits
    return _hits_and_misses(count(truth, guess, weights))


def _count_equal(truth: Array, guess: Array) -> int:
    return int(np.count_nonzero(truth == guess))


def _share(part: Any, rest: Any, normalize: bool = True) -> Any:
    if not normalize:
        return divide(part, 1) if np.ndim(part) == 0 else part.astype(float)
    total = part + rest
    if not (total.all() if isinstance(total, np.ndarray) else total):
        raise ZeroDivisionError("sample_weight sums to zero, so it has no shares.")
    return divide(part, total)


def _accuracy(counts: Counts, normalize: bool = True) -> Any:
    return _share(*_hits_and_misses(counts), normalize)


@from_counts(_accuracy)
@checked(normalize=boolean)
def accuracy_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    normalize: bool = True,
    sample_weight: ArrayLike | None = None,
) -> float:
    """The share of rows predicted right or, without ``normalize``, their number.

    A row of indicator matrices is right only if all its labels are.

    >>> accuracy_score([0, 1, 2, 2], [0, 1, 2, 0])
    0.75
    """
    return _share(*_matches(y_true, y_pred, sample_weight), normalize)


def _zero_one(counts: Counts, normalize: bool = True) -> Any:
    hits, misses = _hits_and_misses(counts)
    return _share(misses, hits, normalize)


@from_counts(_zero_one)
@checked(normalize=boolean)
def zero_one_loss(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    normalize: bool = True,
    sample_weight: ArrayLike | None = None,
) -> float:
    """The share of rows predicted wrong or, without ``normalize``, their number."""
    hits, misses = _matches(y_true, y_pred, sample_weight)
    return _share(misses, hits, normalize)


def _hamming(counts: Counts) -> Any:
    if not isinstance(counts, Multilabel):
        return _zero_one(counts)
    cells = formulas.pooled(counts.by_label.outcomes())
    return _share(cells.fp + cells.fn, cells.tp + cells.tn)


@from_counts(_hamming)
@checked()
def hamming_loss(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """The share of labels predicted wrong. Indicator matrices are judged cell by cell.

    >>> hamming_loss([[1, 0], [1, 1]], [[1, 0], [0, 1]])
    0.25
    """
    return _hamming(count(y_true, y_pred, sample_weight))


def _balanced_accuracy(counts: Counts, adjusted: bool = False) -> Any:
    outcomes = single_label_counts(counts).outcomes()
    support = outcomes.tp + outcomes.fn
    if np.count_nonzero(support) < support.size:
        warn("y_pred contains classes not in y_true; they are left out of the mean.")
    score = formulas.balanced_accuracy(outcomes)
    if not adjusted:
        return score
    chance = divide(1, (support != 0).sum(axis=-1))
    return divide(score - chance, 1 - chance)


@from_counts(_balanced_accuracy)
@checked(adjusted=boolean)
def balanced_accuracy_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    adjusted: bool = False,
) -> float:
    """The mean accuracy (recall) of the true classes, from 0 to 1.

    ``adjusted`` rescales it so that chance scores 0; that is NaN if there is one true class.

    >>> balanced_accuracy_score([0, 0, 0, 1], [0, 0, 0, 0])
    0.5
    """
    return _balanced_accuracy(count(y_true, y_pred, sample_weight), adjusted)


def _replacing_nan(values: Any, replacement: float) -> Any:
    if isinstance(values, np.ndarray):
        return np.where(np.isnan(values), replacement, values)
    return replacement if math.isnan(values) else float(values)


def _matthews(counts: Counts) -> Any:
    return _replacing_nan(formulas.matthews(single_label_counts(counts).outcomes()), 0.0)


@from_counts(_matthews)
@checked()
def matthews_corrcoef(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """The correlation of true and predicted classes, from -1 to 1; 0 if either is constant.

    >>> matthews_corrcoef([0, 0, 1, 1], [1, 1, 0, 0])
    -1.0
    """
    return _matthews(count(y_true, y_pred, sample_weight))


def _settled_kappa(kappa: Any, replacement: float) -> Any:
    if np.isnan(kappa).any():
        warn_undefined(
            "Cohen's kappa is undefined: y1, y2 and labels leave no room to disagree by chance. "
            f"It is set to replace_undefined_by={replacement}."
        )
    return _replacing_nan(kappa, replacement)


@checked(weights=one_of("linear", "quadratic", None), replace_undefined_by=real(-1, 1) | nan)
def cohen_kappa_score(
    y1: ArrayLike,
    y2: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    weights: str | None = None,
    sample_weight: ArrayLike | None = None,
    replace_undefined_by: float = np.nan,
) -> float:
    """The agreement of two raters beyond chance: 1 is perfect and 0 is chance.

    Parameters
    ----------
    labels : the classes, in order; by default all, sorted. Rows with another class are left out.
    weights : how a disagreement's cost grows with the distance between positions in that order.
    replace_undefined_by : the result when chance alone would give full agreement.

    >>> cohen_kappa_score([0, 0, 1, 1], [0, 1, 1, 1])
    0.5
    """
    rows = single_labels(y1, y2, sample_weight, _RATERS)
    power = _KAPPA_POWERS[weights]
    if labels is None and not power:
        first, second, disagreement = _rater_totals(*rows)
    else:
        first, second, disagreement = _rater_totals_by_pair(*rows, labels, power)
    warn_if_one_class(len(first))
    return _settled_kappa(formulas.kappa(first, second, disagreement, power), replace_undefined_by)


def _rater_totals(truth: Labels, guess: Labels, weights: Array | None) -> tuple[Array, Array, Any]:
    """Each rater's weight by class, and the weight of the rows on which they disagree."""
    counts = ClassCounts.of(truth, guess, weights, names=_RATERS)
    counts.check_weights(weights)
    _, fp, fn, tp = counts.outcomes()
    return tp + fn, tp + fp, fn.sum()


def _rater_totals_by_pair(
    truth: Labels, guess: Labels, row_weights: Array | None, labels: ArrayLike | None, power: int
) -> tuple[Array, Array, Any]:
    """The same where it matters which two classes are confused."""
    first, second = encode_classes(truth, "y1"), encode_classes(guess, "y2")
    classes = unite_classes([first.classes, second.classes], _RATERS)
    table = Contingency.of(first, second, row_weights)
    with np.errstate(all="ignore"):
        check_weight_total(float(table.counts.sum()), row_weights)
    places = np.arange(len(classes))
    if labels is not None:
        wanted = listed_classes(labels)
        require_a_true_label(first, wanted, "y1")
        places = np.full(len(classes) + 1, -1)  # the last takes the labels that never occur
        places[label_positions(classes, wanted)] = np.arange(len(wanted))
    rows = places[label_positions(classes, first.classes)][table.rows]
    columns = places[label_positions(classes, second.classes)][table.columns]
    kept = np.minimum(rows, columns) >= 0
    table = Contingency(rows[kept], columns[kept], table.counts[kept])
    distances = abs(table.rows - table.columns).astype(float)
    disagreement = (table.counts * (distances**power if power else distances > 0)).sum()
    return *table.margins(len(classes if labels is None else wanted)), disagreement


_RATIO_PAIR = Rule(
    lambda value: (
        isinstance(value, dict)
        and (real(1) | nan).accepts(value.get("LR+"))
        and (real(0, 1) | nan).accepts(value.get("LR-"))
    ),
    "a dict with 'LR+' (at least 1, or NaN) and 'LR-' (from 0 to 1, or NaN)",
)


def _likelihood_ratios(
    counts: Counts, labels: ArrayLike | None = None, replace_undefined_by: Any = np.nan
) -> tuple[Any, Any]:
    if isinstance(counts, Multilabel) or len(counts.classes) > 2:
        raise ValueError("Likelihood ratios need binary y_true and y_pred, with one label a row.")
    classes = counts.classes if labels is None else listed_classes(labels)
    if len(classes) != 2:
        raise ValueError(f"Likelihood ratios need two classes, got {classes.tolist()}; see labels.")
    negative, positive = (counts.outcomes_of(label) for label in classes.tolist())
    if not np.any(negative.tp + negative.fn) and not np.any(positive.tp + positive.fn):
        raise ValueError("At least one label in labels must be in y_true.")
    # A row with a class outside the two is in neither's misses.
    both_occur = (label_positions(counts.classes, classes) >= 0).all()
    outcomes = Outcomes(
        negative.tp, positive.fp * both_occur, positive.fn * both_occur, positive.tp
    )
    if not np.all(outcomes.tp + outcomes.fn):
        warn_undefined(
            "No samples of the positive class are present in y_true; its ratios are undefined."
        )
    fills = replace_undefined_by
    fills = fills if isinstance(fills, dict) else {"LR+": fills, "LR-": fills}
    plus, minus = formulas.likelihood_ratios(outcomes)
    return (
        _settled_ratio(
            plus, outcomes.fp, fills["LR+"], "`positive_likelihood_ratio`", "false positives"
        ),
        _settled_ratio(
            minus, outcomes.tn, fills["LR-"], "`negative_likelihood_ratio`", "true negatives"
        ),
    )


def _settled_ratio(ratio: Any, divisor: Any, replacement: float, name: str, lacking: str) -> Any:
    if np.count_nonzero(divisor) == np.size(divisor):
        return ratio
    warn_undefined(f"{name} is ill-defined without {lacking}, and is set by replace_undefined_by.")
    return np.where(divisor == 0, replacement, ratio) if np.ndim(ratio) else float(replacement)


@from_counts(_likelihood_ratios)
@checked(replace_undefined_by=one_of(1.0) | nan | _RATIO_PAIR)
def class_likelihood_ratios(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    replace_undefined_by: float | dict[str, float] = np.nan,
) -> tuple[float, float]:
    """How a positive and a negative prediction multiply the odds of the positive class.

    LR+ is ``recall / (1 - specificity)`` and LR- is ``(1 - recall) / specificity``.

    Parameters
    ----------
    labels : the negative and then the positive class; by default the two classes, sorted.
    replace_undefined_by : NaN, 1.0 or ``{"LR+": ..., "LR-": ...}``, for a ratio over zero.

    >>> class_likelihood_ratios([0, 0, 1, 1], [0, 1, 1, 1])
    (2.0, 0.0)
    """
    return _likelihood_ratios(count(y_true, y_pred, sample_weight), labels, replace_undefined_by)
