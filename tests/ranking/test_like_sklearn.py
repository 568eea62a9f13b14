"""Values, types, and exception and warning classes, beside scikit-learn's."""

import numpy as np
import pytest
import sklearn.metrics
from hypothesis import given, settings
from hypothesis import strategies as st

import fasteval.metrics

from ..compare import assert_like_sklearn, assert_same, outcome
from ..strategies import arrays, class_sets, labels, sizes, weights
from .strategies import flags, plain_scores

AVERAGES = st.sampled_from(["micro", "macro", "weighted", "samples", None])
MAX_FPRS = st.sampled_from([None, 1, 0.5, 0.3, 0.01])
SHAPES = st.tuples(st.integers(1, 20), st.integers(2, 6))


def native(array):
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder())


def compare(name, y_true, y_score, **options):
    """scikit-learn refuses the other byte order in places, and elsewhere passes it on."""
    assert_like_sklearn(name, native(y_true), native(y_score), **options)


def partial_area(max_fpr, row_weights):
    """scikit-learn's partial area fails if the negatives weigh nothing."""
    if row_weights is not None and max_fpr not in (None, 1):
        row_weights = row_weights + 1
    return {"max_fpr": max_fpr, "sample_weight": row_weights}


def uneven_weights(n):
    """Their sums round, which decides the points that a curve drops."""
    return weights(n) | arrays(st.sampled_from([0.1, 0.7]), n, "f8")


@st.composite
def single_scores(draw, most_classes=2):
    n = draw(sizes())
    classes = draw(class_sets(most=most_classes) | st.just(np.array([0, 1])))
    options = {"sample_weight": draw(uneven_weights(n))}
    if draw(st.booleans()):
        options["pos_label"] = draw(st.sampled_from(classes.tolist()))
    return draw(labels(classes, n)), draw(plain_scores(n)), options


@st.composite
def class_probabilities(draw):
    classes, n = np.sort(draw(class_sets(least=3, most=5))), draw(st.integers(2, 40))
    scores = draw(arrays(st.integers(1, 4), (n, len(classes)), "f8"))
    return draw(labels(classes, n)), scores / scores.sum(axis=1, keepdims=True), classes


@pytest.mark.parametrize("name", ["roc_curve", "precision_recall_curve", "det_curve"])
@given(single_scores(most_classes=3), st.booleans())
def test_curves(name, problem, drop):
    compare(name, *problem[:2], **problem[2], drop_intermediate=drop)


@pytest.mark.parametrize("name", ["confusion_matrix_at_thresholds", "average_precision_score"])
@given(single_scores())
def test_binary_with_pos_label(name, problem):
    compare(name, *problem[:2], **problem[2], tolerance=1e-10)


@given(single_scores(), MAX_FPRS)
def test_binary_roc_auc(problem, max_fpr):
    y_true, y_score, options = problem
    compare("roc_auc_score", y_true, y_score, **partial_area(max_fpr, options["sample_weight"]))


@given(SHAPES, AVERAGES, MAX_FPRS, st.data())
def test_multilabel_areas(shape, average, max_fpr, data):
    pair = data.draw(flags(shape)), data.draw(plain_scores(shape))
    row_weights = data.draw(weights(shape[0]))
    compare("roc_auc_score", *pair, average=average, **partial_area(max_fpr, row_weights))
    compare("average_precision_score", *pair, average=average, sample_weight=row_weights)


@pytest.mark.parametrize("scheme", ["ovr", "ovo"])
@given(class_probabilities(), AVERAGES, st.booleans(), st.data())
def test_multiclass_roc_auc(scheme, problem, average, listed, data):
    y_true, y_score, classes = problem
    if scheme == "ovo" and len(np.unique(y_true)) == 1:
        y_true = np.resize(classes[:2], len(y_true))
    compare(
        "roc_auc_score",
        y_true,
        y_score,
        multi_class=scheme,
        average=average,
        labels=classes if listed else None,
        sample_weight=data.draw(weights(len(y_true))) if scheme == "ovr" else None,
    )


@given(class_probabilities(), AVERAGES, st.data())
def test_multiclass_average_precision(problem, average, data):
    options = {"average": average, "sample_weight": data.draw(weights(len(problem[0])))}
    compare("average_precision_score", *problem[:2], **options)


@given(class_probabilities(), st.integers(1, 6), st.booleans(), st.booleans(), st.data())
def test_top_k(problem, k, normalize, listed, data):
    y_true, y_score, classes = problem
    options = {"k": k, "normalize": normalize, "sample_weight": data.draw(weights(len(y_true)))}
    options["labels"] = classes if listed else None
    compare("top_k_accuracy_score", y_true, y_score, **options)


@given(single_scores(), st.integers(1, 2), st.booleans())
def test_binary_top_k(problem, k, probabilities):
    y_true, y_score, options = problem
    y_score = abs(y_score) / 9 if probabilities else y_score
    weights = options["sample_weight"]
    compare("top_k_accuracy_score", y_true, y_score, k=k, sample_weight=weights)


@pytest.mark.parametrize(
    "name", ["coverage_error", "label_ranking_average_precision_score", "label_ranking_loss"]
)
@given(SHAPES | st.just((3, 1)), st.data())
def test_label_ranking(name, shape, data):
    pair = data.draw(flags(shape)), data.draw(plain_scores(shape))
    compare(name, *pair, sample_weight=data.draw(weights(shape[0])))


@given(SHAPES, st.none() | st.integers(1, 7), st.sampled_from([2, 10, 0.5]), st.data())
def test_discounted_gain(shape, k, log_base, data):
    gains = data.draw(arrays(st.integers(0, 4), shape, "i8") | plain_scores(shape))
    scores = data.draw(plain_scores(shape))
    options = {"k": k, "sample_weight": data.draw(weights(shape[0]))}
    compare("dcg_score", gains, scores, log_base=log_base, **options)
    compare("ndcg_score", gains, scores, **options)


@given(sizes(), st.sampled_from([np.sort, lambda x: np.sort(x)[::-1], np.asarray]), st.data())
def test_auc(mode, n, arrange, data):
    x, y = data.draw(plain_scores(n)), data.draw(plain_scores(n))
    compare("auc", arrange(x), y)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("accuracy_score", {"normalize": False}),
        ("balanced_accuracy_score", {}),
        ("class_likelihood_ratios", {}),
        ("cohen_kappa_score", {}),
        ("confusion_matrix", {"labels": [1, 0]}),
        ("f1_score", {}),
        ("fbeta_score", {"beta": 2, "average": "macro"}),
        ("hamming_loss", {}),
        ("jaccard_score", {"pos_label": 0}),
        ("matthews_corrcoef", {}),
        ("mean_absolute_error", {}),
        ("multilabel_confusion_matrix", {"labels": [0, 1]}),
        ("precision_recall_fscore_support", {"average": None}),
        ("precision_score", {"average": "weighted"}),
        ("recall_score", {"average": "no such"}),
    ],
)
@settings(max_examples=settings.default.max_examples // 2)
@given(st.integers(1, 6), st.data())
def test_metric_at_thresholds(name, options, n, data):
    y_true = data.draw(flags(n) | arrays(st.integers(-1, 1), n, "i8"))
    pair = native(y_true), native(data.draw(arrays(st.integers(0, 3), n, "f8")))
    options = {"metric_params": options, "sample_weight": data.draw(weights(n))}
    got, want = (
        outcome(package.metric_at_thresholds, *pair, getattr(package, name), **options)
        for package in (fasteval.metrics, sklearn.metrics)
    )
    if name == "multilabel_confusion_matrix" and isinstance(want[0], tuple):
        # scikit-learn's counts turn to floats if any one threshold has no hits.
        want = (want[0][0].astype(got[0][0].dtype), want[0][1]), want[1]
    assert_same(got[0], want[0])
    assert got[1] == want[1]
