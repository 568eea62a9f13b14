"""Every splitter and cross-validation function on untuned inputs, at four sizes."""

from functools import partial
from importlib import import_module

import numpy as np

from .. import inputs, untuned
from ..harness import OURS, PACKAGES, REFERENCE, Case, drop_in
from .splitters import OTHERS, TEN_FOLDS, holdout_calls, splitter_calls

LABEL_FORMS = [form for form, families in untuned.FORMS.items() if untuned.LABELS in families]
GROUPINGS = {"many small groups": False, "one huge group among them": True}
VALIDATIONS = {
    "cross_val_score": {},
    "cross_validate": {"scoring": ["accuracy", "f1"]},
    "cross_val_predict": {},
    "validation_curve": {"param_name": "unused", "param_range": [0, 1]},
    "learning_curve": {"train_sizes": [0.5, 1.0]},
    "permutation_test_score": {"n_permutations": 2},
}


def _data(form, rows, lopsided=None):
    y = untuned.data(untuned.LABELS, form, rows)[0]
    if form in untuned.MULTICLASS:  # a stratified holdout needs two rows of each class
        y = np.tile(y[: rows // 4], 4)
    groups = [] if lopsided is None else [untuned.groups(rows, lopsided)]
    return np.arange(float(rows))[:, None], y, *groups


def _three_parts(rows):
    def twice(X, y):
        from sklearn.model_selection import train_test_split

        def run():
            rest, test, y_rest, y_test = train_test_split(X, y, test_size=0.2, stratify=y)
            return *train_test_split(rest, y_rest, test_size=0.25, stratify=y_rest), test, y_test

        return run

    def once(X, y):
        from fasteval.model_selection import train_val_test_split

        return partial(train_val_test_split, X, y, val_size=0.2, test_size=0.2, stratify=y)

    calls, data = {OURS: once, REFERENCE: twice}, partial(_data, "plain", rows)
    return Case(
        "train_val_test_split", rows, data, calls, 3, answer=lambda parts: sorted(map(len, parts))
    )


def _splitting(rows):
    target = 3 if rows < 1_000_000 else 4
    for form in LABEL_FORMS:
        if form not in ("weights", "constant"):
            data = partial(_data, form, rows)
            calls = splitter_calls("StratifiedKFold", TEN_FOLDS | {"n_splits": 4})
            yield Case(f"shuffled StratifiedKFold, {form}", rows, data, calls, target)
            calls = holdout_calls(stratified=True)
            yield Case(f"stratified train_test_split, {form}", rows, data, calls, target)
    for form in inputs.CONTAINERS:
        data = partial(untuned.data, untuned.CLASS_SCORES, form, rows)
        yield Case(f"train_test_split, {form}", rows, data, holdout_calls(False), target)
    for name, options in OTHERS:
        title = f"shuffled {name}" if "shuffle" in options else name
        calls = splitter_calls(name, options, most=20)
        if "Group" not in name:
            yield Case(title, rows, partial(_data, "7 uneven classes", rows), calls, target)
            continue
        for detail, lopsided in GROUPINGS.items():
            data = partial(_data, "plain", rows, lopsided)
            yield Case(f"{title}, {detail}", rows, data, calls, target)
    calls = drop_in("model_selection", "check_cv", classifier=True)
    yield Case(
        "check_cv", rows, lambda: (5, _data("plain", rows)[1]), calls, answer=lambda cv: repr(cv)
    )
    yield _three_parts(rows)


def _replayed(rows):
    from ..replay import ReplayClassifier

    y_true, y_pred = untuned.data(untuned.LABELS, "plain", rows)
    return ReplayClassifier(np.arange(2)), y_pred, y_true


def _random_search(package, estimator, X, y):
    kind = import_module(f"{package}.model_selection").RandomizedSearchCV
    search = kind(estimator, {"unused": range(9)}, n_iter=2, cv=3, random_state=0)
    return lambda: search.fit(X, y).cv_results_["mean_test_score"]


def _without_times(result):
    if isinstance(result, dict):
        return {key: value for key, value in result.items() if not key.endswith("_time")}
    return result


def _validating(rows):
    data = partial(_replayed, rows)
    for function, options in VALIDATIONS.items():
        calls = drop_in("model_selection", function, cv=3, **options)
        yield Case(function, rows, data, calls, answer=_without_times)
    calls = {library: partial(_random_search, package) for library, package in PACKAGES.items()}
    yield Case("RandomizedSearchCV", rows, data, calls)


def cases():
    for rows in untuned.SIZES:
        yield from _splitting(rows)
        yield from _validating(rows)
