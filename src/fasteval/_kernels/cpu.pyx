"""The run-time choice between baseline and AVX2 loops."""

import os

cdef bint _avx2


cdef bint use_avx2() noexcept nogil:
    return _avx2


def allow_avx2(bint allowed):
    """Use the AVX2 loops if allowed and the processor has them; say whether they are in use."""
    global _avx2
    _avx2 = allowed and CPU_HAS_AVX2
    return _avx2


allow_avx2(os.environ.get("FASTEVAL_DISABLE_AVX2", "0") == "0")
