"""What the splitters share: their entry point, their random draws, and flags turned to rows."""

from collections.abc import Callable, Iterator
from itertools import accumulate
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from sklearn.utils import check_random_state

from ..._core import private, threads
from ..._core.arrays import Array, require_finite
from ..._core.errors import warn
from ..._core.labels import Coded, encode
from ..._kernels.rows import list_rows
from ..._kernels.shuffle import Stream

Split: TypeAlias = tuple[Array, Array]
Splits: TypeAlias = Iterator[Split]


class Splitter:
    """Goes before scikit-learn's class of the same name, and replaces its ``split``."""

    _splits: Callable[[Any, Any, Any], Splits]
    _uses_groups = False
    _has_hooks = False

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls._has_hooks = any(
            not base.__module__.startswith("sklearn.") and private.SPLITTER_HOOKS & set(vars(base))
            for base in cls.__mro__
        )

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Splits:
        """Yield ``(train, test)`` arrays of row positions, one pair for each split."""
        if self._has_hooks:  # only the inherited method calls them
            return super().split(X, y, groups)  # type: ignore[misc]
        if groups is not None and not self._uses_groups:
            warn(f"The groups parameter is ignored by {type(self).__name__}")
        return self._splits(X, y, groups)


class StratifiedSplitter(Splitter):
    def split(self, X: Any, y: Any, groups: Any = None) -> Splits:  # type: ignore[override]
        """Yield ``(train, test)`` arrays of row positions, stratified by ``y``."""
        return super().split(X, y, groups)


def as_stream(random_state: Any) -> Stream:
    """The draws of a seed, of a RandomState or, for None, of NumPy's global one."""
    if isinstance(random_state, int | Integral):
        if not 0 <= int(random_state) < 2**32:
            raise ValueError(f"random_state must be between 0 and 2**32 - 1, got {random_state}.")
        return Stream(int(random_state))
    return Stream(private.bit_generator(check_random_state(random_state)))


def encode_column(values: Any, name: str) -> Coded:
    """Code the labels or groups that a splitter cannot do without."""
    if values is None:
        raise ValueError(f"The {name!r} parameter should not be None.")
    coded = encode(values, name)
    if not len(coded):
        raise ValueError(f"{name} is empty; at least one sample is needed.")
    require_finite(coded.classes, name)
    return coded


def rows_where(flags: Array, *wanted: bool) -> list[Array]:
    """For each wanted value, the ascending positions of the flags that have it."""
    chunks = threads.chunk_slices(len(flags))
    n_set = [int(np.count_nonzero(flags[chunk])) for chunk in chunks]
    n_clear = [chunk.stop - chunk.start - n for chunk, n in zip(chunks, n_set, strict=True)]
    bounds = [[0, *accumulate(n_set if value else n_clear)] for value in wanted]
    results = [np.empty(ends[-1], np.int64) for ends in bounds]

    def fill(i: int) -> None:
        for value, ends, out in zip(wanted, bounds, results, strict=True):
            list_rows(flags[chunks[i]], value, chunks[i].start, out[ends[i] : ends[i + 1]])

    threads.map_tasks(fill, range(len(chunks)))
    return results


def split_by(is_test: Array) -> Split:
    """The rows that are not flagged, and those that are."""
    if len(is_test) > threads.CHUNK_ROWS:
        train, test = rows_where(is_test, False, True)
        return train, test
    n_test = np.count_nonzero(is_test)
    train, test = np.empty(len(is_test) - n_test, np.int64), np.empty(n_test, np.int64)
    list_rows(is_test, False, 0, train)
    list_rows(is_test, True, 0, test)
    return train, test


def each_fold(folds: Array, n_folds: int) -> Splits:
    """Hold out each fold in turn, given the fold of every row."""
    for fold in range(n_folds):
        yield split_by(folds == fold)
