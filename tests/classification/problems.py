"""Strategies for the arguments of the classification metrics."""

import numpy as np
from hypothesis import strategies as st
from scipy import sparse

from tests import strategies


@st.composite
def labelled(draw, most=6):
    """True labels, predicted labels and weights."""
    classes, size = draw(strategies.class_sets(most=most)), draw(strategies.sizes())
    y_true, y_pred = (draw(strategies.labels(classes, size)) for _ in range(2))
    return y_true, y_pred, draw(strategies.weights(size))


@st.composite
def multilabelled(draw):
    """The same for dense or sparse indicator matrices."""
    shape = draw(strategies.sizes()), draw(st.integers(2, 5) | st.just(40))
    dtype = draw(st.sampled_from(["?", "u1", "i8", "f4"]))
    forms = st.sampled_from([np.asarray, np.asarray, sparse.csr_array, sparse.csc_matrix])
    form = draw(forms)

    def side():
        matrix = draw(strategies.arrays(st.integers(0, 1), shape, dtype))
        return form(matrix if form is np.asarray else matrix.astype(dtype))

    return side(), side(), draw(strategies.weights(shape[0]))
