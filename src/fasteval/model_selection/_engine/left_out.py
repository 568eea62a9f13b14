"""Leave-one-out from a single fit, for the models and rows where that is exact."""

from collections import defaultdict
from collections.abc import Iterator
from time import perf_counter
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from .._rows import count_rows, take_rows
from .._shortcuts import Shortcut, shortcut_for
from .fold import keep_responses
from .plan import Candidate
from .rows import take_params
from .scoring import Answers
from .tasks import Outcome, Problem


def left_out_outcomes(
    problem: Problem, candidates: list[Candidate]
) -> Iterator[tuple[int, int, Outcome]]:
    """(candidate, row, outcome) for the tasks that need no fit of their own."""
    if problem.scores_train or problem.keeps_estimator or problem.fit_params:
        return
    families = defaultdict(list)
    for candidate in candidates:
        kind = type(candidate.estimator) is not Pipeline and shortcut_for(candidate.estimator)
        if kind and kind.leaves_one_out and candidate.family is not None:
            families[kind, candidate.family].append(candidate)
    for (kind, _), members in families.items():
        start = perf_counter()
        try:
            shortcut = kind([c.estimator for c in members], problem.X, problem.y, {})
            answers = [_answers(problem, shortcut, c.estimator) for c in members]
        except Exception:  # each fold will meet the error for itself
            continue
        fit_time = (perf_counter() - start) / (len(members) * count_rows(problem.X))
        for candidate, (responses, rows) in zip(members, answers, strict=True):
            for row in rows:
                outcome = _score_row(problem, shortcut.model, responses, row)
                outcome.fit_time = fit_time
                yield candidate.index, row, outcome


def _answers(problem: Problem, shortcut: Shortcut, member: Any) -> tuple[dict[str, Any], list[int]]:
    methods = set(problem.kept_responses[:1])
    if problem.scoring:
        methods |= problem.scoring.methods(shortcut.model)
    responses, doubtful = {}, np.zeros(count_rows(problem.X), bool)
    for method in methods:
        name = getattr(shortcut.model, method).__name__  # raises if the model has no such method
        responses[method], doubts = shortcut.respond_left_out(member, name, problem.X)
        doubtful |= doubts
    return responses, np.flatnonzero(~doubtful).tolist()


def _score_row(problem: Problem, model: Any, responses: dict[str, Any], row: int) -> Outcome:
    start, outcome, rows = perf_counter(), Outcome(), np.array([row])
    answers = Answers(model, None, lambda method: responses[method][rows])
    if scoring := problem.scoring:
        params = take_params(scoring.params, rows, problem.X)
        outcome.test = scoring.score(answers, take_rows(problem.y, rows), params)
    keep_responses(problem, answers, outcome)
    outcome.score_time = perf_counter() - start
    return outcome
