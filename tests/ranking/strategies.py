"""Scores that are rich in ties, near ties and extremes."""

import numpy as np
from hypothesis import strategies as st

from ..strategies import INTEGER_DTYPES, arrays


def _floats(dtype):
    width = min(8 * np.dtype(dtype).itemsize, 64)
    info = np.finfo(f"f{width // 8}")
    return (
        st.sampled_from([0.0, -0.0, 0.5, -0.5, float(info.smallest_subnormal), float(info.min)])
        | st.integers(0, 3).map(lambda steps: 1 + steps * float(info.eps))
        | st.floats(width=width, allow_nan=False, allow_infinity=False)
    )


def _integers(dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    return st.integers(low, low + 2) | st.integers(high - 2, high) | st.integers(low, high)


def any_scores(shape):
    floats = [arrays(_floats(dtype), shape, dtype) for dtype in ("f8", "f4", "f2", "g")]
    integers = st.sampled_from(INTEGER_DTYPES).flatmap(lambda t: arrays(_integers(t), shape, t))
    wide = st.sampled_from(["i8", "u8"]).flatmap(lambda t: arrays(_integers(t), shape, t))
    return st.one_of(*floats, integers, wide, arrays(st.booleans(), shape, bool))


def plain_scores(shape):
    """Scores on which scikit-learn is right."""
    return arrays(st.integers(-8, 8).map(lambda v: v / 8) | st.floats(-9, 9), shape, "f8")


def flags(shape):
    dtypes = st.sampled_from(["?", "u1", "i4", "i8", "f8"])
    return dtypes.flatmap(lambda dtype: arrays(st.booleans(), shape, dtype))
