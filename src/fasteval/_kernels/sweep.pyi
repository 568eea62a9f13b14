from typing import Any

import numpy as np
from numpy.typing import NDArray

from .piles import Piles

def class_weights(piles: Piles) -> NDArray[np.float64]: ...
def area_sums(
    piles: Piles, max_fpr: float, surroundings: NDArray[np.float64] | None
) -> NDArray[np.float64]: ...
def thresholds(
    piles: Piles, cumulative: bool
) -> tuple[NDArray[Any], NDArray[np.float64], NDArray[np.float64], NDArray[np.intp]]: ...
