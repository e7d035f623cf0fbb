# A function declared to return `wide_void` is compiled once per instruction set, and the loader
# picks the widest that the CPU has. Where the toolchain cannot do that, it is a plain function.
cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && __GNUC__ >= 12
    #define wide_void \
        __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default"))) void
    #define has_avx512() (__builtin_cpu_supports("x86-64-v4") != 0)
    #else
    #define wide_void void
    #define has_avx512() 0
    #endif
    """
    ctypedef void wide_void
    bint has_avx512() nogil
