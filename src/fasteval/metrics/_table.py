"""Every metric that has a name, for scorers, ``evaluate`` and the command line."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from .. import metrics as m

LABEL, PROBABILITY, SCORE = "predict", "predict_proba", ("decision_function", "predict_proba")


@dataclass(frozen=True)
class Metric:
    name: str
    function: Callable[..., Any]
    response: str | tuple[str, ...] = LABEL  # the estimator's methods that may feed it
    options: Mapping[str, Any] = field(default_factory=dict)
    is_loss: bool = False

    @property
    def scorer_name(self) -> str:
        return f"neg_{self.name}" if self.is_loss else self.name


def positive_likelihood_ratio(y_true: Any, y_pred: Any) -> float:
    return m.class_likelihood_ratios(y_true, y_pred, replace_undefined_by=1.0)[0]


def negative_likelihood_ratio(y_true: Any, y_pred: Any) -> float:
    return m.class_likelihood_ratios(y_true, y_pred, replace_undefined_by=1.0)[1]


def adjusted_mutual_info_score(labels_true: Any, labels_pred: Any) -> float:
    return m.adjusted_mutual_info_score(labels_true, labels_pred)  # imports scikit-learn


def _with_averages(name: str, function: Callable[..., Any]) -> Iterator[Metric]:
    yield Metric(name, function, options={"average": "binary"})
    for average in ("macro", "micro", "samples", "weighted"):
        yield Metric(f"{name}_{average}", function, options={"pos_label": None, "average": average})


def _multiclass_auc(scheme: str) -> Iterator[Metric]:
    options = {"multi_class": scheme}
    yield Metric(f"roc_auc_{scheme}", m.roc_auc_score, PROBABILITY, options)
    yield Metric(
        f"roc_auc_{scheme}_weighted",
        m.roc_auc_score,
        PROBABILITY,
        options | {"average": "weighted"},
    )


METRICS = {
    metric.name: metric
    for metric in (
        Metric("accuracy", m.accuracy_score),
        Metric("balanced_accuracy", m.balanced_accuracy_score),
        Metric("matthews_corrcoef", m.matthews_corrcoef),
        Metric("positive_likelihood_ratio", positive_likelihood_ratio),
        Metric("negative_likelihood_ratio", negative_likelihood_ratio, is_loss=True),
        *_with_averages("precision", m.precision_score),
        *_with_averages("recall", m.recall_score),
        *_with_averages("f1", m.f1_score),
        *_with_averages("jaccard", m.jaccard_score),
        *_with_averages("specificity", m.specificity_score),
        *_with_averages("npv", m.npv_score),
        Metric("roc_auc", m.roc_auc_score, SCORE),
        *_multiclass_auc("ovr"),
        *_multiclass_auc("ovo"),
        Metric("average_precision", m.average_precision_score, SCORE),
        Metric("top_k_accuracy", m.top_k_accuracy_score, SCORE),
        Metric("log_loss", m.log_loss, PROBABILITY, is_loss=True),
        Metric("brier_score", m.brier_score_loss, PROBABILITY, is_loss=True),
        Metric("d2_log_loss_score", m.d2_log_loss_score, PROBABILITY),
        Metric("d2_brier_score", m.d2_brier_score, PROBABILITY),
        Metric("r2", m.r2_score),
        Metric("explained_variance", m.explained_variance_score),
        Metric("d2_absolute_error_score", m.d2_absolute_error_score),
        Metric("max_error", m.max_error, is_loss=True),
        Metric("mean_absolute_error", m.mean_absolute_error, is_loss=True),
        Metric("mean_absolute_percentage_error", m.mean_absolute_percentage_error, is_loss=True),
        Metric("median_absolute_error", m.median_absolute_error, is_loss=True),
        Metric("mean_squared_error", m.mean_squared_error, is_loss=True),
        Metric("root_mean_squared_error", m.root_mean_squared_error, is_loss=True),
        Metric("mean_squared_log_error", m.mean_squared_log_error, is_loss=True),
        Metric("root_mean_squared_log_error", m.root_mean_squared_log_error, is_loss=True),
        Metric("mean_poisson_deviance", m.mean_poisson_deviance, is_loss=True),
        Metric("mean_gamma_deviance", m.mean_gamma_deviance, is_loss=True),
        Metric("rand_score", m.rand_score),
        Metric("adjusted_rand_score", m.adjusted_rand_score),
        Metric("fowlkes_mallows_score", m.fowlkes_mallows_score),
        Metric("mutual_info_score", m.mutual_info_score),
        Metric("normalized_mutual_info_score", m.normalized_mutual_info_score),
        Metric("adjusted_mutual_info_score", adjusted_mutual_info_score),
        Metric("homogeneity_score", m.homogeneity_score),
        Metric("completeness_score", m.completeness_score),
        Metric("v_measure_score", m.v_measure_score),
    )
}
