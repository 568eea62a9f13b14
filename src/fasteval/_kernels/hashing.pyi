from typing import Any, final

import numpy as np
from numpy.typing import NDArray

@final
class Dictionary: ...

def number_records(values: NDArray[Any]) -> tuple[NDArray[np.int32], NDArray[Any]]: ...
def number_objects(values: list[Any]) -> tuple[NDArray[np.int32], NDArray[np.object_]]: ...
