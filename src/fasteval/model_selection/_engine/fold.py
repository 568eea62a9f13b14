"""Fitting and scoring candidates on one fold, with what they have in common done once."""

from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from copy import deepcopy
from dataclasses import dataclass, field
from time import perf_counter
from traceback import format_exc
from typing import Any

from sklearn import get_config
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import process_routing

from .._shortcuts import Shortcut, shortcut_for
from .effects import Watch
from .plan import Candidate, configured, transformers, without_lone_work
from .rows import FIT, TEST, TRAIN, FoldRows, copy_of, is_same, needs_own_copy, rough_bytes
from .scoring import Answers
from .tasks import Outcome, Problem, Split

Observer = Callable[[Any, FoldRows, bool], AbstractContextManager[Any]]


@dataclass(slots=True)
class _Stage:
    """A shared step or shortcut, fitted, with its output for each side."""

    fitted: Any
    outputs: dict[str, Any]
    fit_time: float
    score_time: float


@dataclass(slots=True)
class _Run:
    """One candidate's way through a fold."""

    candidate: Candidate
    stages: list[_Stage] = field(default_factory=list)
    model: Any = None  # takes the output of the last stage, or the raw rows if there is none
    shortcut: Shortcut | None = None
    fitted_on: Any = None  # the raw rows that the model was given
    shared_time: float = 0.0  # spent on stages, which all their users pay for


class Fold:
    """Runs the given candidates in any order. Shared work is dropped when its last user is done."""

    def __init__(
        self, problem: Problem, split: Split, candidates: list[Candidate], watch: Watch | None
    ) -> None:
        self._problem, self._watch = problem, watch
        self.rows = FoldRows(problem, split)
        self._sides = (TEST, TRAIN) if problem.scores_train else (TEST,)
        self._candidates = {c.index: c for c in without_lone_work(candidates)}
        self._users = Counter(name for c in self._candidates.values() for name in c.shared)
        self._waiting = self._users.copy()
        self._members: dict[int | None, list[Any]] = defaultdict(list)
        for candidate in self._candidates.values():
            if candidate.family is not None:
                self._members[candidate.family].append(candidate.last_step)
        self._stages: dict[int, _Stage] = {}
        self._unshareable: set[int] = set()
        self.took_shortcut = False  # in the latest run

    def run(self, index: int, observer: Observer | None = None) -> Outcome:
        run = _Run(self._candidates[index])
        start, outcome = perf_counter(), Outcome()
        fit = self._prepare_fit(run, observer)
        try:
            fit()
        except Exception:
            if self._problem.error_score == "raise":
                raise
            outcome.fit_error = format_exc()
        fitted = perf_counter()
        outcome.fit_time = fitted - start - run.shared_time
        if outcome.fit_error is None:
            self._score(run, outcome)
        for name, stage in zip(run.candidate.shared, run.stages, strict=False):
            outcome.fit_time += stage.fit_time / self._users[name]
            outcome.score_time += stage.score_time / self._users[name]
        if self._problem.keeps_estimator:
            outcome.estimator = run.model
        self.took_shortcut = run.shortcut is not None
        return outcome

    def release(self, index: int) -> None:
        for name in self._candidates[index].shared:
            self._waiting[name] -= 1
            if not self._waiting[name]:
                self._stages.pop(name, None)

    def held_bytes(self) -> int:
        outputs = (X for stage in self._stages.values() for X in stage.outputs.values())
        return sum(map(rough_bytes, [*outputs, self.rows.split.train])) + 200 * len(
            self._candidates
        )

    def _prepare_fit(self, run: _Run, observer: Observer | None) -> Callable[[], None]:
        """Slice the data first: an error in that is the caller's, not a failed fit."""
        candidate = run.candidate
        if not candidate.shared or candidate.shared[0] not in self._stages:
            X = self.rows.features(FIT, candidate.is_pairwise)
        else:
            X = None
        y, params = self.rows.targets(FIT)
        if candidate.shared:
            return lambda: self._fit_shared(run, X, y, params)
        run.model, run.fitted_on = configured(self._problem.estimator, candidate.params), X

        def fit() -> None:
            targets = () if y is None else (y,)
            rows, is_pairwise = self.rows, candidate.is_pairwise
            with observer(run.model, rows, is_pairwise) if observer else nullcontext():
                run.model.fit(X, *targets, **params)

        return fit

    def _fit_shared(self, run: _Run, X: Any, y: Any, params: dict[str, Any]) -> None:
        """Fit as `Pipeline.fit` does. X is None for as long as the stages have the input."""
        candidate = run.candidate
        own_steps: list[tuple[str, Any]] = []
        if type(candidate.estimator) is Pipeline:
            routed = _params_by_step(candidate.estimator, params)
            for depth, (name, step) in enumerate(transformers(candidate.estimator)):
                is_shared = not own_steps and depth < len(candidate.prefixes)
                X, own = self._transform(run, is_shared, step, X, y, routed[name])
                if own is not None:
                    own_steps.append((name, own))
            params = routed[candidate.estimator.steps[-1][0]]["fit"]
        if not own_steps and candidate.family is not None and self._take_shortcut(run, y, params):
            return
        run.model = clone(candidate.last_step)
        run.model.fit(self._input(run, FIT) if X is None else X, y, **params)
        if own_steps:
            run.model = Pipeline([*own_steps, (candidate.estimator.steps[-1][0], run.model)])

    def _transform(
        self, run: _Run, is_shared: bool, step: Any, X: Any, y: Any, params: dict[str, Any]
    ) -> tuple[Any, Any]:
        """Pass one step. Returns its output and itself, or two Nones if it is a stage."""
        name = run.candidate.prefixes[len(run.stages)] if is_shared else None
        if name in self._stages:
            run.stages.append(self._stages[name])
            return None, None
        step, start = clone(step), perf_counter()
        X = self._input(run, FIT) if X is None else X
        if name is None or name in self._unshareable or self._watch is None:
            return _fit_transform(step, X, y, params), step
        states = self._watch.states()
        X = _fit_transform(step, X, y, params)
        if not self._watch.drew_since(states) and self.rows.are_targets_intact(y):
            is_staged = self._add_stage(run, name, start, lambda: (step, step.transform, X))
            if is_staged and not self._watch.drew_since(states):
                return None, None
            if is_staged:  # `transform` drew, ahead of its turn
                del self._stages[name], run.stages[-1]
            self._watch.rewind(states)
        self._unshareable.add(name)
        return X, step

    def _take_shortcut(self, run: _Run, y: Any, params: dict[str, Any]) -> bool:
        name, kind = run.candidate.family, shortcut_for(run.candidate.last_step)
        if name is None or kind is None or name in self._unshareable:
            return False

        def fit() -> tuple[Any, Any, Any]:
            shortcut = kind(self._members[name], self._input(run, FIT), y, params)
            return shortcut, shortcut.query, None

        if name in self._stages:
            run.stages.append(self._stages[name])
        elif not self._add_stage(run, name, perf_counter(), fit):
            self._unshareable.add(name)
            return False
        run.shortcut = run.stages[-1].fitted
        run.model = run.stages[-1].fitted.model
        return True

    def _add_stage(
        self, run: _Run, name: int, start: float, fit: Callable[[], tuple[Any, Any, Any]]
    ) -> bool:
        """False on any error, which each candidate will then meet, in its own time."""
        try:
            fitted, apply, output = fit()
            middle = perf_counter()
            outputs = {side: apply(self._input(run, side)) for side in self._sides}
        except Exception:
            return False
        end = perf_counter()
        self._stages[name] = _Stage(fitted, {FIT: output, **outputs}, middle - start, end - middle)
        run.stages.append(self._stages[name])
        run.shared_time += end - start
        return True

    def _input(self, run: _Run, side: str) -> Any:
        if not run.stages:
            X = self.rows.features(side, run.candidate.is_pairwise)
            # A model may know its training array by identity; it gets that one back if unchanged.
            return run.fitted_on if side == TRAIN and is_same(run.fitted_on, X) else X
        X = run.stages[-1].outputs[side]
        return copy_of(X) if needs_own_copy(X, self._problem) else X

    def _score(self, run: _Run, outcome: Outcome) -> None:
        scoring, start = self._problem.scoring, perf_counter()
        if run.stages and scoring and not scoring.reads_only_responses(run.candidate.estimator):
            run = _reassembled(run)
        answers = self._answers(run, TEST)
        if scoring:
            outcome.test = scoring.score(answers, *self.rows.targets(TEST))
        keep_responses(self._problem, answers, outcome)
        outcome.score_time = perf_counter() - start
        if scoring and self._problem.scores_train:
            outcome.train = scoring.score(self._answers(run, TRAIN), *self.rows.targets(TRAIN))

    def _answers(self, run: _Run, side: str) -> Answers:
        model, shortcut, scoring = run.model, run.shortcut, self._problem.scoring
        if shortcut is not None:
            member, query = run.candidate.last_step, run.stages[-1].outputs[side]
            return Answers(model, None, lambda method: shortcut.respond(member, method, query))
        is_opaque = scoring is not None and not scoring.reads_only_responses(model)
        X = self._input(run, side) if is_opaque else None
        return Answers(model, X, lambda method: getattr(model, method)(self._input(run, side)))


def keep_responses(problem: Problem, answers: Answers, outcome: Outcome) -> None:
    """Put in the outcome the responses that the problem wants, and those that were scored."""
    if not problem.kept_responses:
        return
    model, scoring = answers.estimator, problem.scoring
    methods = list(problem.kept_responses)
    if scoring:
        if scoring.reads_only_responses(model):
            methods = ["predict", *answers.known]
        methods = [method for method in methods if hasattr(model, method)]
    outcome.responses = {method: answers.raw(method) for method in methods}
    outcome.classes = getattr(model, "classes_", None)


def _reassembled(run: _Run) -> _Run:
    """The whole pipeline, with steps of its own, for a scorer that may do anything to it."""
    pipeline = clone(run.candidate.estimator)
    names = [name for name, _ in transformers(pipeline)]
    fitted = {name: deepcopy(s.fitted) for name, s in zip(names, run.stages, strict=False)}
    has_own_steps = len(run.stages) < len(names)
    fitted.update(run.model.steps if has_own_steps else [(pipeline.steps[-1][0], run.model)])
    pipeline.steps = [(name, fitted.get(name, step)) for name, step in pipeline.steps]
    return _Run(run.candidate, model=pipeline)


def _params_by_step(pipeline: Pipeline, params: dict[str, Any]) -> Any:
    """Each step's keyword arguments for each of its methods."""
    if params and get_config()["enable_metadata_routing"]:
        return process_routing(pipeline, "fit", **params)
    routed: dict[str, dict[str, dict[str, Any]]] = defaultdict(lambda: defaultdict(dict))
    for key, value in params.items():
        step, name = key.split("__", 1)
        routed[step]["fit"][name] = routed[step]["fit_transform"][name] = value
    return routed


def _fit_transform(step: Any, X: Any, y: Any, params: dict[str, Any]) -> Any:
    if hasattr(step, "fit_transform"):
        return step.fit_transform(X, y, **params.get("fit_transform", {}))
    return step.fit(X, y, **params.get("fit", {})).transform(X, **params.get("transform", {}))
