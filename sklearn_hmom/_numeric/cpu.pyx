"""Ask the processor which build of the kernels it can run."""

cdef extern from *:
    """
    #if defined(_MSC_VER) && defined(_M_X64)
    #include <intrin.h>
    static inline int cpu_has_avx2(void) {
        int basic[4], extended[4];
        __cpuid(basic, 1);
        __cpuidex(extended, 7, 0);
        /* The system must save the wide registers too. */
        return (basic[2] >> 27 & 1) && (_xgetbv(0) & 6) == 6 && (extended[1] >> 5 & 1);
    }
    #elif defined(__x86_64__)
    static inline int cpu_has_avx2(void) { return __builtin_cpu_supports("avx2") != 0; }
    #else
    static inline int cpu_has_avx2(void) { return 0; }
    #endif
    """
    bint cpu_has_avx2()


def has_avx2():
    return cpu_has_avx2()
