"""Every metric function on every untuned input, at four sizes."""

import re
from functools import partial
from importlib import import_module

import numpy as np

from .. import inputs, peers, untuned
from ..harness import OURS, PACKAGES, REFERENCE, Case, drop_in, usual_target
from ..untuned import CLASS_SCORES, LABEL_SCORES, LABELS, SCORES, VALUES


def _names(text):
    return text.split()


AVERAGED = _names("precision_score recall_score f1_score fbeta_score jaccard_score")
WITHOUT_A_TWIN = ["specificity_score", "npv_score"]
CLUSTERING = _names("""rand_score adjusted_rand_score fowlkes_mallows_score pair_confusion_matrix
    mutual_info_score normalized_mutual_info_score homogeneity_score completeness_score
    v_measure_score homogeneity_completeness_v_measure""")
OF_COUNTS = _names("""accuracy_score balanced_accuracy_score zero_one_loss hamming_loss
    matthews_corrcoef cohen_kappa_score class_likelihood_ratios confusion_matrix
    multilabel_confusion_matrix classification_report precision_recall_fscore_support""")
OF_PROBABILITIES = _names("""roc_auc_score average_precision_score top_k_accuracy_score log_loss
    brier_score_loss d2_log_loss_score d2_brier_score hinge_loss""")
CURVES = _names("""roc_curve precision_recall_curve det_curve confusion_matrix_at_thresholds
    metric_at_thresholds auc""")
FUNCTIONS = {
    LABELS: OF_COUNTS + AVERAGED + WITHOUT_A_TWIN + CLUSTERING,
    SCORES: OF_PROBABILITIES + CURVES,
    VALUES: _names("""mean_squared_error root_mean_squared_error mean_absolute_error max_error
        r2_score mean_absolute_percentage_error mean_squared_log_error root_mean_squared_log_error
        explained_variance_score median_absolute_error mean_pinball_loss d2_pinball_score
        d2_absolute_error_score mean_poisson_deviance mean_gamma_deviance mean_tweedie_deviance
        d2_tweedie_score"""),
    CLASS_SCORES: OF_PROBABILITIES,
    LABEL_SCORES: _names("""dcg_score ndcg_score coverage_error label_ranking_loss
        label_ranking_average_precision_score"""),
}
OPTIONS = {
    "fbeta_score": {"beta": 2},
    "mean_pinball_loss": {"alpha": 0.9},
    "d2_pinball_score": {"alpha": 0.9},
    "mean_tweedie_deviance": {"power": 1.3},
    "d2_tweedie_score": {"power": 1},
}


def negative_rate(function, y_true, y_pred, average="binary", pos_label=None, **weights):
    """Specificity or NPV, the way that scikit-learn's users get them."""
    from sklearn.metrics import multilabel_confusion_matrix

    samplewise = average == "samples"
    tables = multilabel_confusion_matrix(y_true, y_pred, samplewise=samplewise, **weights)
    tables = {"binary": tables[-1:], "micro": tables.sum(0, keepdims=True)}.get(average, tables)
    (tn, fp), (fn, tp) = tables.transpose(1, 2, 0)
    rates = np.nan_to_num(tn / (tn + (fp if function == "specificity_score" else fn)))
    return np.average(rates, weights=tp + fn if average == "weighted" else None)


def _negative_rate(function, options, y_true, y_pred, weights=()):
    import_module("sklearn.metrics")
    return partial(negative_rate, function, y_true, y_pred, **options, **dict(weights))


def _at_thresholds(package, y_true, y_score, weights=None):
    metrics = import_module(f"{package}.metrics")
    arguments = y_true, y_score, metrics.f1_score
    return partial(metrics.metric_at_thresholds, *arguments, **weights or {})


def _curve(form, rows):
    """Rising x and any y."""
    y, x = untuned.data(VALUES, "sorted", rows)
    contain = inputs.CONTAINERS.get(form, np.asarray)
    return (x.astype(form), y.astype(form)) if form == "float32" else (contain(x), contain(y))


def _rates_in(report):
    """The names of classes and the last digits of weights differ."""
    return np.array(re.findall(r"(?<= )\d\.\d\d(?= )", report), float)


def _applies(function, form):
    if function == "auc":
        return form in ("plain", "float32", *inputs.CONTAINERS)
    if form == "weights":
        return function not in (*CLUSTERING, "max_error")
    return function != "class_likelihood_ratios" or form not in untuned.MULTICLASS


def _case(function, family, form, rows):
    binary, options = form not in untuned.MULTICLASS, OPTIONS.get(function, {})
    if function in AVERAGED + WITHOUT_A_TWIN and not binary:
        options = options | {"average": "macro"}
    if (function, family) == ("roc_auc_score", CLASS_SCORES):
        options = {"multi_class": "ovr"}
    if (function, family) == ("top_k_accuracy_score", SCORES):
        options = {"k": 1}
    calls = drop_in("metrics", function, **options)
    if function in WITHOUT_A_TWIN:
        calls = {OURS: calls[OURS], REFERENCE: partial(_negative_rate, function, options)}
    if function == "metric_at_thresholds":
        calls = {library: partial(_at_thresholds, name) for library, name in PACKAGES.items()}
    if family in (LABELS, SCORES, VALUES) and untuned.has_peers(form):
        calls |= peers.calls(function, options, binary, weighted=form == "weights")
    data = _curve if function == "auc" else partial(untuned.data_for, function, family)
    return Case(
        f"{function}: {family}, {form}",
        rows,
        partial(data, form, rows),
        calls,
        usual_target(rows, 3 if family == VALUES else 8),
        over_peer=2,
        answer=_rates_in if function == "classification_report" else Case.answer,
        tolerance=untuned.tolerance(form),
    )


def cases():
    for rows in untuned.SIZES:
        for family, functions in FUNCTIONS.items():
            for form in (form for form, families in untuned.FORMS.items() if family in families):
                yield from (_case(f, family, form, rows) for f in functions if _applies(f, form))
