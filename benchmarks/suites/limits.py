"""The headline metrics against the least work that they could do: a read, or a sort."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from .. import inputs
from ..harness import OURS, Case, drop_in

ROWS = 10_000_000


def _read(*columns):
    pool = ThreadPoolExecutor(len(columns))
    return lambda: list(pool.map(np.max, columns))


def _sort(y_true, y_score):
    return partial(np.sort, y_score)


def _values():
    return inputs.scores(ROWS)[1], inputs.weights(ROWS)


def cases():
    read, sort = {"a read, on two threads": _read}, {"np.sort of the scores": _sort}
    for function, data, limit in [
        ("f1_score", partial(inputs.labels, ROWS), read),
        ("confusion_matrix", partial(inputs.labels, ROWS, 10), read),
        ("mean_squared_error", _values, read),
        ("log_loss", partial(inputs.scores, ROWS), read),
        ("roc_auc_score", partial(inputs.scores, ROWS), sort),
        ("average_precision_score", partial(inputs.scores, ROWS), sort),
    ]:
        calls = {OURS: drop_in("metrics", function)[OURS], **limit}
        name = f"{function} against its limit"
        yield Case(name, ROWS, data, calls, over_peer=0.5, core=True, answer=lambda _: ())
