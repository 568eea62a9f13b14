import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier

from fasteval import metrics

Y = [0, 1, 1]
NAMES = {"cat": "cat", "dog": "dog"}


@pytest.mark.parametrize("names", [NAMES, NAMES.keys(), NAMES.values(), pd.Series(NAMES)])
def test_target_names_from_a_mapping(names):
    report = metrics.classification_report(Y, Y, target_names=names, output_dict=True)
    assert (report["cat"]["support"], report["dog"]["support"]) == (1, 2)


def test_target_names_may_be_tuples():
    report = metrics.classification_report(Y, Y, target_names=[(0, 1), (2, 3)], output_dict=True)
    assert report[2, 3]["support"] == 2


def test_a_memoryview_of_a_matrix():
    assert metrics.mean_absolute_error(memoryview(np.eye(2)), np.zeros((2, 2))) == 0.5


def test_a_list_of_masked_rows_is_refused():
    rows = list(np.ma.array(np.eye(2), mask=[[0, 0], [0, 1]]))
    with pytest.raises(ValueError, match="y_pred has masked entries"):
        metrics.mean_absolute_error(np.eye(2), rows)


@pytest.mark.parametrize("dtype", ["M8[D]", "M8[ns]", "m8[s]"])
def test_times_are_not_numbers(dtype):
    with pytest.raises(ValueError, match="Mix of label input types"):
        metrics.accuracy_score(np.array(Y, dtype), Y)


def test_a_lone_class_still_needs_a_positive_label():
    with pytest.raises(ValueError, match="pos_label=None"):
        metrics.f1_score([1, 1], [1, 1], pos_label=None)


@pytest.mark.parametrize(
    ("metric", "y"),
    [(metrics.f1_score, [1, 1]), (metrics.hamming_loss, np.ones((2, 3)))],
)
def test_weights_that_overflow_only_in_the_formula_are_refused(metric, y):
    with pytest.raises(ValueError, match="sample_weight is too large"):
        metric(y, y, sample_weight=[6e307, 6e307])


def test_a_scorer_of_a_function_without_a_module():
    def seven(y_true, y_pred):
        return 7

    seven.__module__ = None
    assert metrics.make_scorer(seven)(DummyClassifier().fit(Y, Y), Y, Y) == 7


def test_a_scorer_names_the_metric_that_lacks_an_option():
    with pytest.raises(TypeError, match=r"f1_score.*'averge'"):
        metrics.make_scorer(metrics.f1_score, averge="macro")(DummyClassifier().fit(Y, Y), Y, Y)
