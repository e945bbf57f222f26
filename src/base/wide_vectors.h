#pragma once

// For a function whose loops the compiler vectorises: on x86 it is built twice, and the loader
// picks. Neither build fuses a multiply with an add, so both give the same bits.
#if defined(__x86_64__)
#define ACCELKIT_WIDE_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define ACCELKIT_WIDE_VECTORS
#endif
