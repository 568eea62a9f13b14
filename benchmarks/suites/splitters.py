"""Splitters, with every split drawn, and train_test_split."""

from collections import deque
from functools import partial
from importlib import import_module
from itertools import islice

import numpy as np

from ..harness import PACKAGES, Case
from ..inputs import LABEL_CONTAINERS, labels, words

PEER = {"r-scikit-learn": "rsklearn"}
SHUFFLED = {"shuffle": True, "random_state": 0}
TEN_FOLDS = {"n_splits": 10, **SHUFFLED}
MOST_SPLITS = 200  # of the leave-out splitters, which have one or more for each row

# rows: times scikit-learn, times the peer
STRATIFIED_TARGETS = {
    100: (3, 1),
    1_000: (3, 1),
    10_000: (3, 1),
    100_000: (8, 6),
    1_000_000: (8, 6),
    10_000_000: (12, 10),
}
OTHER_TARGETS = {1_000: 3, 1_000_000: 4}
OTHERS = [
    ("KFold", {}),
    ("KFold", SHUFFLED),
    ("StratifiedKFold", {}),
    ("RepeatedKFold", {"n_repeats": 3, "random_state": 0}),
    ("RepeatedStratifiedKFold", {"n_repeats": 3, "random_state": 0}),
    ("ShuffleSplit", {"random_state": 0}),
    ("StratifiedShuffleSplit", {"n_splits": 3, "random_state": 0}),
    ("GroupKFold", {}),
    ("GroupKFold", SHUFFLED),
    ("StratifiedGroupKFold", {}),
    ("GroupShuffleSplit", {"random_state": 0}),
    ("LeaveOneOut", {}),
    ("LeavePOut", {"p": 2}),
    ("LeaveOneGroupOut", {}),
    ("LeavePGroupsOut", {"n_groups": 2}),
    ("TimeSeriesSplit", {}),
    ("PredefinedSplit", {}),
]


def splitter_calls(name, options, most=MOST_SPLITS):
    """Make the splitter and draw its splits one by one, as a search does; keep the last."""

    def prepare(package, X, y, groups=None):
        kind = getattr(import_module(f"{package}.model_selection"), name)
        more = {"test_fold": y} if name == "PredefinedSplit" else {}
        return lambda: deque(islice(kind(**options, **more).split(X, y, groups), most), 1)[0]

    packages = PACKAGES | PEER if name in ("KFold", "StratifiedKFold") else PACKAGES
    return {library: partial(prepare, package) for library, package in packages.items()}


def holdout_calls(stratified):
    def prepare(package, X, y):
        split = import_module(f"{package}.model_selection").train_test_split
        return partial(split, X, y, random_state=0, stratify=y if stratified else None)

    return {library: partial(prepare, package) for library, package in (PACKAGES | PEER).items()}


def data(rows, classes=2, container=np.asarray, columns=1, grouped=False):
    X, y = np.arange(float(rows * columns)).reshape(rows, columns), labels(rows, classes)[0]
    groups = [np.random.default_rng(1).integers(min(rows // 10, 1_000), size=rows)] * grouped
    return X, container(y), *groups


def stratified_cases(rows, detail="", core=False, **options):
    for name, calls in [
        ("shuffled StratifiedKFold(10)", splitter_calls("StratifiedKFold", TEN_FOLDS)),
        ("stratified train_test_split", holdout_calls(stratified=True)),
    ]:
        make, targets = partial(data, rows, **options), STRATIFIED_TARGETS[rows]
        yield Case(name + detail, rows, make, calls, *targets, core=core)


def cases():
    for rows in STRATIFIED_TARGETS:
        yield from stratified_cases(rows, core=rows in (1_000, 100_000, 10_000_000))
    for rows, classes in [(1_000, 10), (100_000, 10), (100_000, 300), (1_000_000, 10_000)]:
        yield from stratified_cases(rows, f", {classes} classes", classes=classes)
    text = {"text": words, "pandas text": lambda y: LABEL_CONTAINERS["pandas"](words(y))}
    for name, container in (LABEL_CONTAINERS | text).items():
        yield from stratified_cases(100_000, f", {name}", classes=5, container=container)
    for rows, target in OTHER_TARGETS.items():
        for name, options in OTHERS:
            make = partial(data, rows, classes=5, grouped="Group" in name)
            title = f"shuffled {name}" if "shuffle" in options else name
            yield Case(title, rows, make, splitter_calls(name, options), target)
        for columns in (1, 20):
            make = partial(data, rows, columns=columns)
            title = f"train_test_split, {columns} columns"
            yield Case(title, rows, make, holdout_calls(stratified=False), target)
