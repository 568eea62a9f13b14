"""``evaluate``: many models and metrics, by group, in one read of the data."""

import secrets
from collections.abc import Mapping, Sequence
from functools import partial
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from .._core.arrays import Array
from .._core.options import boolean, instance_of, integer, none, real
from .._core.progress import Progress
from .._core.sweep import Areas, Sweep
from ..metrics._table import Summary
from . import intervals, request
from .budget import as_bytes
from .dataset import Dataset
from .loading import Needs, load
from .plan import ADDITIVE, Feed, Plan
from .ranges import Surroundings
from .report import long_table
from .results import Result
from .rows import CLUSTERS, GROUPS, WEIGHTS, Rows
from .summaries import Totals, Values, inputs_of, stack_areas, values_from_rows, values_of

Models: TypeAlias = str | Sequence[str | Sequence[str]] | Mapping[str, str | Sequence[str]] | None
Columns: TypeAlias = dict[str, Array]  # each by group and cell

_USUAL_LEVEL = 0.95


def evaluate(
    data: Any,
    y_true: str,
    y_score: Models = None,
    y_pred: Models = None,
    *,
    metrics: str | Sequence[str] | None = None,
    by: str | Sequence[str] | None = None,
    sample_weight: str | None = None,
    pos_label: Any = None,
    labels: Any = None,
    threshold: float = 0.5,
    confidence_level: float | None = None,
    baseline: str | None = None,
    n_resamples: int = 1000,
    resample_by: str | Sequence[str] | None = None,
    nan_policy: str = "raise",
    memory_limit: int | str | None = None,
    random_state: Any = None,
    progress: bool = False,
) -> Result:
    """Score each model with each metric in each group, exactly, on data of any size.

    Parameters
    ----------
    data : a dict of arrays; a pandas, Polars or Arrow table; the path, glob or folder of Parquet
        or CSV files; an iterable of tables; or a Dask DataFrame.
    y_true : the column of true labels or values.
    y_score, y_pred : the columns of scores, and of predicted labels or values: a name, a list with
        an entry a model, or a dict from model names. A list as an entry holds a score a class.
    metrics : scorer names, with or without ``neg_``. By default, a few that suit the columns.
    by : the columns whose values form the groups. Nulls form a group too.
    sample_weight : a column of weights.
    pos_label : the positive class, unless the labels are 0 and 1.
    labels : the class of each of a model's score columns. By default, the sorted true classes.
    threshold : a score of at least this predicts the positive class.
    confidence_level : adds ``ci_low`` and ``ci_high``.
    baseline : a model to compare the others with. It adds ``diff``, ``diff_low``, ``diff_high``,
        ``p_value`` and ``p_adjusted`` (Holm, over the whole table).
    n_resamples, random_state : the size and the seed of the bootstrap.
    resample_by : the columns that name clusters of rows, which the bootstrap draws whole.
    nan_policy : "raise", or "omit" to drop for all models each row that has a missing value.
    memory_limit : bytes, or a size such as "2GB". By default, a quarter of the machine's memory.
    progress : report on stderr.

    Returns
    -------
    A table of the ``by`` keys, ``model``, ``metric``, ``value``, ``n`` and ``note``. An undefined
    value is NaN, and its note says why.

    >>> log = {"label": [0, 1, 1, 0], "a": [0.1, 0.9, 0.4, 0.6], "b": [0.2, 0.8, 0.7, 0.3]}
    >>> evaluate(log, y_true="label", y_score=["a", "b"], metrics="roc_auc")["value"].tolist()
    [0.75, 1.0]
    """
    settings = _settings(confidence_level, baseline, n_resamples, random_state)
    if resample_by is not None and settings is None:
        raise ValueError("resample_by is for intervals: also give confidence_level or baseline.")
    asked = request.Request(
        request.as_column(y_true, "y_true"),
        request.as_models(y_score, y_pred),
        request.as_metrics(metrics),
        request.as_columns(by, "by"),
        None if sample_weight is None else request.as_column(sample_weight, "sample_weight"),
        request.as_columns(resample_by, "resample_by"),
        pos_label,
        request.as_class_order(labels),
        threshold,
        nan_policy,
    )
    baseline = None if baseline is None else _known_model(str(baseline), asked)
    boolean.check("progress", progress)
    needs_of = partial(_needs, settings is not None)
    with load(data, asked, needs_of, as_bytes(memory_limit), progress) as dataset:
        columns = _measure(dataset, settings, baseline, progress)
    cells = dataset.plan.cells
    remarks = [columns.pop("note")] if settings else []
    if confidence_level is None:
        columns = {name: c for name, c in columns.items() if not name.startswith("ci_")}
    if baseline is not None:
        p_values = columns["p_value"]
        columns["p_adjusted"] = intervals.holm(p_values.ravel()).reshape(p_values.shape)
    reasons = [cell.metric.undefined for cell in cells]
    return long_table(dataset.totals, cells, columns, reasons, remarks)


def _settings(
    level: float | None, baseline: Any, n_resamples: int, random_state: Any
) -> intervals.Settings | None:
    (real(0, 1, "neither") | none).check("confidence_level", level)
    integer(2, 10**7).check("n_resamples", n_resamples)
    generator = instance_of(np.random.Generator, np.random.RandomState)
    (integer(0) | generator | none).check("random_state", random_state)
    if level is None and baseline is None:
        return None
    if not isinstance(random_state, Integral):
        draw = secrets.token_bytes if random_state is None else random_state.bytes
        random_state = int.from_bytes(draw(8), "little")
    return intervals.Settings(float(level or _USUAL_LEVEL), int(n_resamples), int(random_state))


def _known_model(name: str, asked: request.Request) -> str:
    names = [model.name for model in asked.models]
    if name not in names:
        raise ValueError(f"baseline must be one of the models {names}, got {name!r}.")
    return name


def _needs(has_intervals: bool, plan: Plan) -> Needs:
    if has_intervals:
        return Needs(plan.fields, "intervals", intervals.bytes_per_row(len(plan.cells)))
    cells = [cell for cell in plan.cells if cell.feed.summary not in ADDITIVE]
    whole = (cell.metric.name for cell in cells if not _takes_ranges(plan, cell.feed))
    return Needs({field for cell in cells for field in cell.feed[1:]}, next(whole, ""))


def _takes_ranges(plan: Plan, feed: Feed) -> bool:
    return feed.summary is Summary.RANKS or (feed.summary is Summary.PAIR_RANKS and plan.is_binary)


def _measure(
    dataset: Dataset, settings: intervals.Settings | None, baseline: str | None, progress: bool
) -> Columns:
    plan, n_groups = dataset.plan, len(dataset.totals.keys)
    needs = _needs(settings is not None, plan)
    if not dataset.totals.largest_group:
        nothing = np.full((n_groups, len(plan.cells)), np.nan)
        blank = intervals.Estimate._make([nothing[:, 0]] * 5 + [np.full(n_groups, "", object)])
        estimates = [blank] * len(plan.cells)
        return _columns(plan, nothing, estimates, baseline) if settings else {"value": nothing}
    if settings:
        parts = dataset.by_groups(partial(_with_intervals, plan, settings, baseline), progress)
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    values = dataset.totals.values(plan)
    if dataset.has_large_group and not needs.whole_groups:
        values |= _rank_in_ranges(dataset, progress)
    elif needs.fields:
        found = dataset.by_groups(partial(values_from_rows, plan), progress)
        values |= {i: np.concatenate([part[i] for part in found]) for i in found[0]}
    return {"value": _as_matrix(values)}


def _as_matrix(values: Values) -> Array:
    return np.stack([values[index] for index in range(len(values))], axis=1)


def _rank_in_ranges(dataset: Dataset, progress: bool) -> Values:
    plan = dataset.plan
    feeds = [feed for feed in plan.feeds if feed.summary not in ADDITIVE]
    n_contests = 1 if plan.is_binary else plan.n_columns
    sums = np.zeros((len(feeds), n_contests, len(Areas._fields), len(dataset.totals.keys)))
    with Progress(len(feeds) * n_contests, "Ranking score columns", progress) as report:
        for index, column in np.ndindex(sums.shape[:2]):
            for groups, areas in dataset.by_scores(feeds[index], column, _areas):
                sums[index, column, :, groups] += areas
            report.advance()
    return values_of(plan, dict(zip(feeds, map(stack_areas, sums), strict=True)))


def _areas(sweep: Sweep, within: Surroundings) -> Areas:
    return sweep.areas(within=within)


def _with_intervals(
    plan: Plan, settings: intervals.Settings, baseline: str | None, rows: Rows
) -> Columns:
    values = Totals.of(plan, rows).values(plan) | values_from_rows(plan, rows)
    inputs = {feed: inputs_of(plan, rows, feed) for feed in plan.feeds}
    cases = []
    for index, (cell, other) in enumerate(zip(plan.cells, _baselines(plan, baseline), strict=True)):
        truth, outputs, classes = inputs[cell.feed]
        against = None if other == index else other
        cases.append(
            intervals.Case(cell.metric, truth, outputs, len(classes), values[index], against)
        )
    clusters = rows[CLUSTERS].codes if CLUSTERS in rows else None
    estimates = intervals.estimate(
        cases, rows.get(WEIGHTS), rows[GROUPS].groups, clusters, settings
    )
    return _columns(plan, _as_matrix(values), estimates, baseline)


def _baselines(plan: Plan, baseline: str | None) -> list[int | None]:
    """For each cell, that of the baseline with the same metric."""
    places = {cell.metric: i for i, cell in enumerate(plan.cells) if cell.model == baseline}
    return [places.get(cell.metric) for cell in plan.cells]


def _columns(
    plan: Plan, values: Array, estimates: Sequence[intervals.Estimate], baseline: str | None
) -> Columns:
    low, high, diff_low, diff_high, p_value, note = (
        np.stack(column, axis=1) for column in zip(*estimates, strict=True)
    )
    columns = {"value": values, "ci_low": low, "ci_high": high, "note": note}
    if baseline is None:
        return columns
    diff = np.full_like(values, np.nan)
    for index, other in enumerate(_baselines(plan, baseline)):
        if other is not None:
            diff[:, index] = values[:, index] - values[:, other]
    return columns | {
        "diff": diff,
        "diff_low": diff_low,
        "diff_high": diff_high,
        "p_value": p_value,
    }
