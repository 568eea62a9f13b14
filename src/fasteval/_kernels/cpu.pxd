# A loop is written once, as an inline function. A wrapper with the return type `avx2` compiles it
# again for wider vectors, and `use_avx2()` picks between the two at run time.

cdef extern from *:
    """
    #if defined(__GNUC__) && defined(__x86_64__)
    #define FE_AVX2_VOID __attribute__((target("avx2,bmi,bmi2,popcnt"), flatten)) void
    #define FE_CPU_HAS_AVX2 (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
    #else
    #define FE_AVX2_VOID void
    #define FE_CPU_HAS_AVX2 0
    #endif
    #if defined(__GNUC__)
    #define FE_PREFETCH(address) __builtin_prefetch(address)
    #else
    #define FE_PREFETCH(address) ((void)0)
    #endif
    """
    ctypedef void avx2 "FE_AVX2_VOID"
    const bint CPU_HAS_AVX2 "FE_CPU_HAS_AVX2"
    void prefetch "FE_PREFETCH"(const void* address) noexcept nogil

cdef bint use_avx2() noexcept nogil
