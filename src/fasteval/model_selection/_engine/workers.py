"""Handing jobs to joblib's active backend."""

import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from time import perf_counter
from typing import Any

from joblib import effective_n_jobs
from joblib.parallel import get_active_backend
from sklearn.utils.parallel import Parallel, delayed

BATCH_SECONDS = 0.1


@dataclass(frozen=True)
class Workers:
    n_jobs: int | None = None
    pre_dispatch: int | str = "2*n_jobs"
    verbose: int = 0

    def count(self) -> int:
        return effective_n_jobs(self.n_jobs)

    def share_our_files(self) -> bool:
        return type(get_active_backend()[0]).__module__ == "joblib._parallel_backends"

    def map(self, function: Callable[..., Any], common: Any, jobs: Iterable[Any]) -> Iterator[Any]:
        """`function(common, job)` for each job, in the order in which they finish."""
        backend = get_active_backend()[0]
        parallel = Parallel(
            self.n_jobs,
            pre_dispatch=self.pre_dispatch,
            verbose=self.verbose,
            batch_size=1,
            return_as="generator_unordered" if backend.supports_return_generator else "list",
        )
        if hasattr(backend, "client") and self.count() > 1:
            common = _on_cluster(backend.client, common)
        batches = _Batches(jobs, self.count(), 0 if self.verbose else BATCH_SECONDS)
        results = iter(parallel(delayed(_call)(function, common, batch) for batch in batches))
        try:
            for values, seconds in results:
                batches.note(len(values), seconds)
                yield from values
        finally:
            with warnings.catch_warnings(action="ignore"):  # joblib counts the unused results
                getattr(results, "close", lambda: None)()


class _Parcel:
    """Hides its contents from Dask, which scatters large arguments and loses them with a worker."""

    __slots__ = ("contents",)

    def __init__(self, contents: Any) -> None:
        self.contents = contents

    def __call__(self) -> Any:
        return self.contents


class _Batches:
    """Groups quick jobs. joblib's own batches grow too slowly for a run of under a second."""

    def __init__(self, jobs: Iterable[Any], n_workers: int, seconds: float) -> None:
        self._jobs, self._shares, self._seconds = iter(jobs), 2 * n_workers, seconds
        self._done, self._spent = 0, 0.0

    def note(self, count: int, seconds: float) -> None:
        self._done, self._spent = self._done + count, self._spent + seconds

    def __iter__(self) -> Iterator[_Parcel]:
        waiting: deque[Any] = deque()
        while True:
            size = int(self._seconds * self._done / self._spent) if self._spent else 0
            size = min(size, 4 * self._done)  # a few quick jobs say little of the rest
            waiting.extend(islice(self._jobs, max(max(size * self._shares, 1) - len(waiting), 0)))
            if not waiting:
                return
            # Batches shrink towards the end, so that the workers finish together.
            size = min(size, max(len(waiting) // self._shares, size // 10), len(waiting)) or 1
            yield _Parcel([waiting.popleft() for _ in range(size)])


def _call(function: Callable[..., Any], common: Any, batch: _Parcel) -> tuple[list[Any], float]:
    start = perf_counter()
    return [function(common, job) for job in batch()], perf_counter() - start


def _on_cluster(client: Any, value: Any) -> Any:
    """A Dask future, which each worker fetches once.

    It is a task rather than scattered data, so that the scheduler can remake it after any loss.
    """
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(_Parcel.__call__, _Parcel(value), pure=False)
