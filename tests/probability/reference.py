"""The losses of scores, row by row. A row is (class number, a score for each class, weight)."""

import math


def mean(losses, rows):
    weights = [weight for _, _, weight in rows]
    return math.fsum(a * b for a, b in zip(losses, weights, strict=True)) / math.fsum(weights)


def log_loss(rows, epsilon=2**-52):
    return mean([-math.log(min(max(p[own], epsilon), 1 - epsilon)) for own, p, _ in rows], rows)


def brier(rows):
    losses = [sum(((j == own) - p[j]) ** 2 for j in range(len(p))) for own, p, _ in rows]
    return mean(losses, rows) / (2 if len(rows[0][1]) == 2 else 1)


def hinge(rows):
    return mean([max(0, 1 - s[own] + max(s[:own] + s[own + 1 :])) for own, s, _ in rows], rows)


def with_frequencies(rows):
    """The same rows, predicted by the classes' frequencies."""
    shares = [mean([own == j for own, _, _ in rows], rows) for j in range(len(rows[0][1]))]
    return [(own, shares, weight) for own, _, weight in rows]
