"""Force the kernels down the paths that only large inputs or other processors take."""

from contextlib import contextmanager

import pytest

from fasteval._core import threads
from fasteval._kernels.cpu import allow_avx2

MODES = {"vector": {}, "baseline": {"avx2": False}, "threaded": {"chunk_rows": 3, "n_threads": 3}}


@contextmanager
def kernel_mode(avx2=True, chunk_rows=threads.CHUNK_ROWS, n_threads=1):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(threads, "CHUNK_ROWS", chunk_rows)
        patch.setenv("FASTEVAL_NUM_THREADS", str(n_threads))
        allow_avx2(avx2)
        try:
            yield
        finally:
            allow_avx2(True)
