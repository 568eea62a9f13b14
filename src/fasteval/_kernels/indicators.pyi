from typing import Any

import numpy as np
from numpy.typing import NDArray

def dense_by_column(
    truth: NDArray[np.bool_], guess: NDArray[np.bool_], weights: NDArray[Any] | None
) -> NDArray[np.float64]: ...
def dense_by_row(truth: NDArray[np.bool_], guess: NDArray[np.bool_]) -> NDArray[np.int64]: ...
def sparse_counts(
    true_bounds: NDArray[Any],
    true_indices: NDArray[Any],
    guess_bounds: NDArray[Any],
    guess_indices: NDArray[Any],
    width: int,
    weights: NDArray[Any] | None,
    by_row: bool,
) -> NDArray[Any]: ...
