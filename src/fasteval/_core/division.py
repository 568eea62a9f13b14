"""Division for formulas, which take plain numbers and arrays alike and never warn."""

import math
from typing import Any

import numpy as np


def divide(numerator: Any, denominator: Any, undefined: float = math.nan) -> Any:
    """The quotient, or ``undefined`` where the denominator is zero."""
    if not isinstance(denominator, np.ndarray):
        if isinstance(numerator, np.ndarray):
            return (
                numerator / denominator
                if denominator
                else np.full(numerator.shape, undefined, float)
            )
        return float(numerator / denominator) if denominator else undefined
    if np.count_nonzero(denominator) == denominator.size:
        return numerator / denominator
    quotient = np.full(np.broadcast(numerator, denominator).shape, undefined, float)
    return np.divide(numerator, denominator, out=quotient, where=denominator != 0)
