"""The order in which tasks run: in turn in this process, or as jobs for workers."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, islice, product
from math import gcd
from typing import Any, NamedTuple

from .effects import Watch, has_foreign_code, reachable
from .fold import Fold, Observer
from .plan import Candidate, without_lone_work
from .tasks import Outcome, Problem, Split
from .workers import Workers

Finished = tuple[int, int, Outcome]  # candidate, fold, outcome

OPEN_FOLD_BYTES = 256 << 20  # shared outputs to hold across folds, when candidates go one by one


@dataclass(frozen=True)
class Hooks:
    """What happens around a (candidate, fold) task, wherever it runs."""

    before: Callable[[Candidate, int], None] | None = None
    observer: Callable[[int, int], Observer] | None = None
    save: Callable[[list[Finished]], None] | None = None

    def run(self, fold: Fold, candidate: Candidate, number: int) -> Outcome:
        if self.before:
            self.before(candidate, number)
        return fold.run(candidate.index, self.observer and self.observer(candidate.index, number))


class Job(NamedTuple):
    """Candidates to run on one fold."""

    number: int
    split: Split
    candidates: list[Candidate]


class Pending:
    """The tasks that have no outcome yet. Only a search needs the splits to be a sequence."""

    def __init__(self, candidates: list[Candidate], splits: Any) -> None:
        self.candidates, self.splits = candidates, splits
        self.outcomes: dict[tuple[int, int], Outcome] = {}

    def jobs(self, first: int = 0) -> Iterator[Job]:
        if isinstance(self.splits, Sequence):
            numbers = chain(range(first, len(self.splits)), range(first))
            return (self.job(number) for number in numbers if self._left(number))
        return (Job(number, split, self.candidates) for number, split in enumerate(self.splits))

    def job(self, number: int) -> Job:
        return Job(number, self.splits[number], self._left(number))

    def tasks(self) -> Iterator[tuple[Candidate, int]]:
        """In scikit-learn's order."""
        for candidate, number in product(self.candidates, range(len(self.splits))):
            if (candidate.index, number) not in self.outcomes:
                yield candidate, number

    def _left(self, number: int) -> list[Candidate]:
        return [c for c in self.candidates if (c.index, number) not in self.outcomes]


def _by_shared_work(candidates: list[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: candidate.shared)


def _watch(problem: Problem, candidates: list[Candidate]) -> Watch:
    settings = (candidate.params for candidate in candidates)
    return Watch(reachable(problem.estimator, problem.scoring, *settings))


def run_in_turn(
    problem: Problem, jobs: Iterable[Job], hooks: Hooks, workers: Workers
) -> Iterator[Finished]:
    """Run fold after fold, and on each the candidates in their given order."""
    if workers.verbose:  # joblib prints the progress
        return chain.from_iterable(workers.map(_finish_job, (problem, hooks), jobs))
    return chain.from_iterable(_run_job((problem, hooks), job) for job in jobs)


def _run_job(common: tuple[Problem, Hooks], job: Job) -> Iterator[Finished]:
    problem, hooks = common
    shares = len(job.candidates) > 1 and any(c.prefixes for c in job.candidates)
    watch = _watch(problem, job.candidates) if shares else None
    fold = Fold(problem, job.split, job.candidates, watch)
    for candidate in job.candidates:
        outcome = hooks.run(fold, candidate, job.number)
        fold.release(candidate.index)
        if hooks.save:
            hooks.save([(candidate.index, job.number, outcome)])
        yield candidate.index, job.number, outcome


def search_in_turn(problem: Problem, pending: Pending, hooks: Hooks) -> Iterator[Finished]:
    """Run a search so that shared generators give each fit the numbers it gets in scikit-learn.

    scikit-learn goes candidate by candidate; sharing wants fold by fold. The order only shows once
    something draws, so we go by fold until then, undo that draw, and go on by candidate.
    """
    watch = _watch(problem, pending.candidates)
    open_folds: dict[int, Fold] = {}
    if not hooks.observer:
        yield from _by_fold_until_a_draw(problem, pending, hooks, watch, open_folds)
    yield from _by_candidate(problem, pending, hooks, watch, open_folds)


def _by_fold_until_a_draw(
    problem: Problem, pending: Pending, hooks: Hooks, watch: Watch, open_folds: dict[int, Fold]
) -> Iterator[Finished]:
    may_scorers_draw = has_foreign_code(reachable(problem.scoring))
    states = watch.states()
    # Beginning where scikit-learn would, we waste nothing on an estimator that always draws.
    _, first_fold = next(pending.tasks(), (None, 0))
    for number, split, candidates in pending.jobs(first_fold):
        fold = Fold(problem, split, candidates, watch)
        ordered = _by_shared_work(candidates)
        first = ordered.index(candidates[0])
        for candidate in ordered[first:] + ordered[:first]:
            outcome = hooks.run(fold, candidate, number)
            drew = (may_scorers_draw or not fold.took_shortcut) and watch.drew_since(states)
            if drew and next(pending.tasks()) != (candidate, number):
                watch.rewind(states)
            else:
                outcome.draws = (states[0], watch.states()[0]) if drew else None
                fold.release(candidate.index)
                yield candidate.index, number, outcome
            if drew:
                open_folds[number] = fold
                return


def _by_candidate(
    problem: Problem, pending: Pending, hooks: Hooks, watch: Watch, open_folds: dict[int, Fold]
) -> Iterator[Finished]:
    held: Counter[int] = Counter()
    room = OPEN_FOLD_BYTES if any(c.shared for c in without_lone_work(pending.candidates)) else 0
    state = watch.states()[0]
    for candidate, number in pending.tasks():
        split = pending.splits[number]
        if number not in open_folds and room > 0:
            open_folds[number] = Fold(problem, split, pending.job(number).candidates, watch)
        fold = open_folds.get(number) or Fold(problem, split, [candidate], watch)
        outcome = hooks.run(fold, candidate, number)
        outcome.draws = state, (state := watch.states()[0])
        fold.release(candidate.index)
        fold.rows.forget()
        if number in open_folds and (growth := fold.held_bytes() - held[number]) > 0:
            held[number], room = held[number] + growth, room - growth
            if room < 0 and len(open_folds) > 1:
                del open_folds[number]
        yield candidate.index, number, outcome


def run_on_workers(
    problem: Problem, jobs: Iterable[Job], hooks: Hooks, workers: Workers, keeps_prefixes: bool
) -> Iterator[Finished]:
    bundles = (bundle for job in jobs for bundle in _bundles(job, keeps_prefixes))
    results = workers.map(_finish_job, (problem, hooks), _balanced(bundles, workers.count()))
    return chain.from_iterable(results)


def _finish_job(common: tuple[Problem, Hooks], job: Job) -> list[Finished]:
    return list(_run_job(common, job))


def _bundles(job: Job, keeps_prefixes: bool) -> Iterator[Job]:
    """A fold's candidates in the smallest groups that have no work in common."""

    def bundle(candidate: Candidate) -> Any:
        if keeps_prefixes and candidate.prefixes:
            return candidate.prefixes[0]
        return _last_fit(candidate)

    for _, members in groupby(_by_shared_work(without_lone_work(job.candidates)), bundle):
        yield job._replace(candidates=list(members))


def _last_fit(candidate: Candidate) -> Any:
    return ~candidate.index if candidate.family is None else candidate.family


def _balanced(bundles: Iterator[Job], n_workers: int) -> Iterator[Job]:
    """The bundles, with the last few cut up so that the last round has work for every worker."""
    while len(round_ := list(islice(bundles, n_workers))) == n_workers:
        yield from round_
    pieces = min(n_workers // gcd(len(round_), n_workers), 2 * n_workers // max(len(round_), 1))
    for job in round_:
        fits = [list(members) for _, members in groupby(job.candidates, _last_fit)]
        for piece in range(pieces):
            if part := fits[len(fits) * piece // pieces : len(fits) * (piece + 1) // pieces]:
                yield job._replace(candidates=list(chain.from_iterable(part)))
