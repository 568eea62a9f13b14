"""The ranking metrics by their definitions, in exact arithmetic where it matters."""

import math
from collections import defaultdict
from fractions import Fraction
from itertools import pairwise


def tally(labels, scores, weights=None):
    """(score, weight of positives, weight of negatives) for each score, from the highest down."""
    found = defaultdict(lambda: [Fraction(0), Fraction(0)])
    weights = [1] * len(labels) if weights is None else weights.tolist()
    for label, score, weight in zip(labels.tolist(), scores.tolist(), weights, strict=True):
        if weight:
            found[score][not label] += Fraction(weight)
    return [(score, *found[score]) for score in sorted(found, reverse=True)]


def curve(entries):
    """(threshold, weight of positives at or above it, the same for negatives)."""
    points, tp, fp = [], 0, 0
    for score, positives, negatives in entries:
        tp, fp = tp + positives, fp + negatives
        points.append((score, tp, fp))
    return points


def roc_auc(entries):
    """The share of pairs of a positive and a negative in the right order; a tie counts half."""
    pairs = [(a > b, a == b, p * n) for a, p, _ in entries for b, _, n in entries]
    total = sum(weight for _, _, weight in pairs)
    won = sum(weight * Fraction(2 * higher + tied, 2) for higher, tied, weight in pairs)
    return float(won / total) if total else math.nan


def average_precision(entries):
    total = sum(positives for _, positives, _ in entries)
    steps = zip(entries, curve(entries), strict=True)
    area = sum(positives * tp / (tp + fp) for (_, positives, _), (_, tp, fp) in steps)
    return float(area / total) if total else math.nan


def partial_roc_auc(entries, max_fpr):
    points = [(None, 0, 0), *curve(entries)]
    _, positives, negatives = points[-1]
    if not positives or not negatives:
        return math.nan
    limit, area = Fraction(max_fpr), 0
    rates = [(fp / negatives, tp / positives) for _, tp, fp in points]
    for (x0, y0), (x1, y1) in pairwise(rates):
        if x0 < min(x1, limit):
            width = min(x1, limit) - x0
            area += width * (y0 + (y1 - y0) * width / (x1 - x0) / 2)
    return float((1 + (area - limit**2 / 2) / (limit - limit**2 / 2)) / 2)


def dcg(gains, scores, k=None, ignore_ties=False):
    """Of one row. Tied items share their places, or else the later item goes first."""
    order = sorted(range(len(scores)), key=lambda item: (scores[item], item), reverse=True)
    total = 0
    for place, item in enumerate(order[:k]):
        tied = [item] if ignore_ties else [i for i in order if scores[i] == scores[item]]
        total += sum(gains[i] for i in tied) / len(tied) / math.log2(place + 2)
    return total


def coverage(relevant, scores):
    lowest = min((s for s, r in zip(scores, relevant, strict=True) if r), default=math.inf)
    return sum(score >= lowest for score in scores)


def place(label, scores):
    """How many classes go before the true one; of tied classes the later goes first."""
    return sum((score, i) > (scores[label], label) for i, score in enumerate(scores))
