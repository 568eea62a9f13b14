# A third build of a loop, beside those of cpu.pxd, for loops that arithmetic holds back.

from .cpu cimport use_avx2

cdef extern from *:
    """
    #if defined(__GNUC__) && defined(__x86_64__)
    #define FE_AVX512_VOID __attribute__((target("avx512f,avx512dq,avx512vl"), flatten)) void
    #define FE_CPU_HAS_AVX512 (__builtin_cpu_supports("avx512dq") \\
                               && __builtin_cpu_supports("avx512vl"))
    #define FE_ALIGNED_DOUBLE __attribute__((aligned(64))) double
    #else
    #define FE_AVX512_VOID void
    #define FE_CPU_HAS_AVX512 0
    #define FE_ALIGNED_DOUBLE double
    #endif
    """
    ctypedef void avx512 "FE_AVX512_VOID"
    const bint CPU_HAS_AVX512 "FE_CPU_HAS_AVX512"
    ctypedef double aligned "FE_ALIGNED_DOUBLE"  # for buffers: no vector straddles a cache line


cdef inline bint use_avx512() noexcept nogil:
    return use_avx2() and CPU_HAS_AVX512
