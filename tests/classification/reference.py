"""Counting by dict, to check the kernels against."""

from collections import defaultdict


def pair_weights(y_true, y_pred, weights=None):
    table = defaultdict(int)
    for row, pair in enumerate(zip(y_true, y_pred, strict=True)):
        table[pair] += 1 if weights is None else weights[row]
    return table


def confusion_table(y_true, y_pred, weights, classes):
    table = pair_weights(y_true, y_pred, weights)
    return [[table[true, predicted] for predicted in classes] for true in classes]


def outcomes(y_true, y_pred, weights, label):
    """(tn, fp, fn, tp) of one class against the rest."""
    table = pair_weights([y == label for y in y_true], [y == label for y in y_pred], weights)
    return [table[False, False], table[False, True], table[True, False], table[True, True]]
