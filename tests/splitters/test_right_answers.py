"""Inputs on which scikit-learn's splitters go wrong, or easily could."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import fasteval.model_selection as ms

IDS = [2**62 + i // 2 for i in range(8)]


@pytest.mark.parametrize(
    "groups",
    [
        np.array(IDS),
        np.array(IDS, "u8") * np.uint64(3),
        [-1, -1, *(2**63 + i // 2 for i in range(6))],
        [2**70 + i // 2 for i in range(8)],
        pd.Series(IDS, dtype="Int64"),
        pd.Series(IDS, dtype="uint64[pyarrow]"),
        pd.Series(IDS, dtype="category"),
        pd.DataFrame({"id": IDS}, dtype="Int64"),
        pl.Series(IDS),
        pa.array(IDS),
        np.array(IDS, "M8[ns]"),
    ],
)
@pytest.mark.parametrize(
    "cv",
    [
        ms.GroupKFold(4),
        ms.GroupKFold(4, shuffle=True, random_state=0),
        ms.StratifiedGroupKFold(4),
        ms.LeaveOneGroupOut(),
        ms.LeavePGroupsOut(1),
        ms.GroupShuffleSplit(40, test_size=1, random_state=0),
    ],
)
def test_large_group_ids_stay_distinct(cv, groups):
    tests = {tuple(test) for _, test in cv.split(np.zeros(8), [0, 1] * 4, groups)}
    assert tests == {(0, 1), (2, 3), (4, 5), (6, 7)}


def group_fold_sizes(counts, n_splits):
    cells = np.repeat(np.arange(np.size(counts)), np.ravel(counts))
    groups, y = np.divmod(cells, 3)
    return sorted(len(test) for _, test in ms.StratifiedGroupKFold(n_splits).split(y, y, groups))


@pytest.mark.filterwarnings("ignore:The least populated")
def test_rounding_noise_leaves_no_fold_empty():
    counts = [[0, 7, 8], [0, 0, 4], [3, 1, 9], [3, 0, 5], [0, 9, 0], [0, 0, 8], [0, 5, 0]]
    assert group_fold_sizes(counts, 7) == [4, 5, 8, 8, 9, 13, 15]


@pytest.mark.filterwarnings("ignore:The least populated")
@given(
    st.lists(st.tuples(*[st.just(0) | st.integers(0, 9)] * 3).filter(any), min_size=3, max_size=9)
)
def test_no_fold_is_empty_while_groups_remain(counts):
    assume(np.sum(counts, axis=0).max() >= len(counts))
    assert group_fold_sizes(counts, len(counts)) == sorted(map(sum, counts))
    assert group_fold_sizes(counts, len(counts) - 1)[0] > 0


@pytest.mark.parametrize("kind", [float, np.float32])
@pytest.mark.parametrize("n_rows", [100, 700])
def test_sizes_that_make_up_the_whole_use_every_row(kind, n_rows):
    for percent in range(1, 100):
        n_test, test_size = n_rows * percent // 100, kind(percent / 100)
        for train_size in (kind((100 - percent) / 100), kind(1 - percent / 100), n_rows - n_test):
            cv = ms.ShuffleSplit(1, train_size=train_size, test_size=test_size)
            [(train, test)] = cv.split(np.zeros(n_rows))
            assert len(train) + len(test) == n_rows
            assert len(test) - n_test in (0, 1)  # a share may round up, as in scikit-learn


@pytest.mark.parametrize(("train", "test"), [(0.45, 0.55), (0.29, 0.71), (45, 0.55), (0.29, 71)])
def test_shares_of_a_hundred_rows(train, test):
    parts = ms.train_test_split(range(100), train_size=train, test_size=test)
    assert [len(part) for part in parts] == ([45, 55] if test == 0.55 else [29, 71])


def test_rows_of_labels_are_not_merged_by_their_text():
    y = np.array([["a b", "c"], ["a", "b c"]] * 2)
    for _, test in ms.StratifiedShuffleSplit(20, test_size=2, random_state=0).split(y, y):
        assert sorted(test % 2) == [0, 1]


@pytest.mark.parametrize(
    ("cv", "message"),
    [
        (ms.LeavePOut(0), "leave out 0 of 9"),
        (ms.TimeSeriesSplit(2, test_size=-1), "test_size=-1"),
        (ms.ShuffleSplit(train_size=0.6, test_size=0.41), "add up to more"),
    ],
)
def test_impossible_sizes_are_refused(cv, message):
    with pytest.raises(ValueError, match=message):
        next(cv.split(range(9)))


@pytest.mark.parametrize("groups", [None, ["a", None, "b"], np.ma.array([1, 2, 3], mask=[0, 1, 0])])
def test_missing_groups_are_refused(groups):
    for cv in (ms.StratifiedGroupKFold(2), ms.LeaveOneGroupOut(), ms.GroupShuffleSplit()):
        with pytest.raises(ValueError, match="groups"):
            next(cv.split(range(3), [0, 0, 0], groups))


def test_a_single_column_is_as_good_as_a_vector():
    y, groups = np.arange(12) % 2, np.arange(12) // 3
    cv = ms.StratifiedGroupKFold(2)
    want = list(cv.split(y, y, groups))
    np.testing.assert_equal(list(cv.split(y, y[:, None], groups[:, None])), want)
    with pytest.raises(ValueError, match="y must be 1-D"):
        next(cv.split(y, np.c_[y, y], groups))


@pytest.mark.parametrize("option", ["gap", "max_train_size"])
def test_time_series_refuses_negative_lengths(option):
    with pytest.raises(ValueError, match=f"{option} must not be negative"):
        next(ms.TimeSeriesSplit(2, **{option: -1}).split(range(12)))


def test_time_series_lengths_do_not_wrap_in_small_integers():
    cv = ms.TimeSeriesSplit(2, max_train_size=np.uint8(6), test_size=np.uint8(200), gap=np.int8(1))
    assert [train.tolist() for train, _ in cv.split(range(404))] == [[0, 1, 2], [*range(197, 203)]]


@pytest.mark.parametrize("fold", [0.5, np.nan])
def test_predefined_folds_are_whole_numbers(fold):
    with pytest.raises(ValueError, match="test_fold"):
        ms.PredefinedSplit(np.array([0, 1, fold]))


def test_a_null_in_a_table_of_strata_is_named():
    strata = pd.DataFrame({"a": list("xxyy"), "b": [1, 1, None, None]}).convert_dtypes()
    with pytest.raises(ValueError, match="stratify contains NaN or missing"):
        ms.train_test_split(range(4), test_size=2, stratify=strata)
