"""Hypothesis strategies for awkward arrays: rich in ties, dtypes and memory layouts."""

import numpy as np
from hypothesis import strategies as st

INTEGER_DTYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"]


def _unaligned(array):
    raw = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    raw[...] = array
    return raw


def _read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


LAYOUTS = [
    _read_only,
    np.asfortranarray,
    lambda array: array[::-1].copy()[::-1],
    lambda array: np.repeat(array, 3, axis=0)[::3],
    lambda array: array.astype(array.dtype.newbyteorder()),
    _unaligned,
]


@st.composite
def laid_out(draw, array):
    """The same values, somewhere else in memory."""
    return array if array.dtype.hasobject else draw(st.sampled_from(LAYOUTS))(array)


def sizes(least=1):
    """Mostly a few rows; sometimes enough to fill a vector or to pass the end of a block."""
    return (
        st.integers(least, 12) | st.integers(least, 70) | st.sampled_from([1023, 1024, 1025, 2500])
    )


@st.composite
def arrays(draw, elements, shape, dtype):
    """Long arrays repeat a drawn pattern, then have a few drawn entries changed."""
    size = int(np.prod(shape))
    pattern = draw(st.lists(elements, min_size=min(size, 37), max_size=min(size, 37)))
    values = np.resize(np.array(pattern, dtype), size)
    if size > len(pattern):
        for index, value in draw(
            st.lists(st.tuples(st.integers(0, size - 1), elements), max_size=4)
        ):
            values[index] = value
    return draw(laid_out(values.reshape(shape)))


@st.composite
def class_sets(draw, least=1, most=6):
    """Distinct classes of one dtype: small, negative or huge integers, bools, floats or strings."""
    kinds = ["small", "small", "wide", "middling", "float", "text", "object"]
    kind = draw(st.sampled_from(kinds + ["bool"] * (least <= 2)))
    dtype = draw(st.sampled_from(INTEGER_DTYPES))
    elements, dtype = {
        "small": (st.integers(0, most - 1), dtype),
        "wide": (st.integers(np.iinfo(dtype).min, np.iinfo(dtype).max), dtype),
        "middling": (st.integers(0, 300), "i8"),
        "float": (st.integers(-2, most).map(float), draw(st.sampled_from(["f2", "f4", "f8"]))),
        "text": (st.text("abé", max_size=5), str),
        "object": (st.text("abé", max_size=5), object),
        "bool": (st.booleans(), bool),
    }[kind]
    return np.array(draw(st.lists(elements, min_size=least, max_size=most, unique=True)), dtype)


def labels(classes, size):
    return arrays(st.sampled_from(classes.tolist()), size, classes.dtype)


def weights(size):
    """None, or weights that are not all zero. Quarters add up exactly in any order."""
    whole = st.sampled_from(["u1", "i8"]).flatmap(
        lambda dtype: arrays(st.integers(0, 5), size, dtype)
    )
    quarters = arrays(st.integers(0, 20).map(lambda value: value / 4), size, "f8")
    return st.none() | (whole | quarters).filter(np.any)
