"""Handing jobs to joblib's active backend."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from joblib import effective_n_jobs
from joblib.parallel import get_active_backend
from sklearn.utils.parallel import Parallel, delayed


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
            return_as="generator_unordered" if backend.supports_return_generator else "list",
        )
        if hasattr(backend, "client") and self.count() > 1:
            common = _on_cluster(backend.client, common)
        results = iter(parallel(delayed(_call)(function, common, _Parcel(job)) for job in jobs))
        try:
            for result in results:  # noqa: UP028 (`yield from` would close it, with a warning)
                yield result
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


def _call(function: Callable[..., Any], common: Any, job: _Parcel) -> Any:
    return function(common, job())


def _on_cluster(client: Any, value: Any) -> Any:
    """A Dask future, which each worker fetches once.

    It is a task rather than scattered data, so that the scheduler can remake it after any loss.
    """
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(_Parcel.__call__, _Parcel(value), pure=False)
