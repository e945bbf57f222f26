#pragma once

// For a function whose loops the compiler vectorises: on x86 it is built twice, and the loader
// picks. Neither build fuses a multiply with an add, so both give the same bits. Clang 19 fails to
// emit the inline functions that such a function calls, so it builds only the plain one.
#if defined(__x86_64__) && !defined(__clang__)
#define ACCELKIT_WIDE_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define ACCELKIT_WIDE_VECTORS
#endif
