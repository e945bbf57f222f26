#pragma once

#include "tune/spec/spec.h"

namespace accelkit::tune {

// The hidden option of `tune` that starts the worker. The spec's path and worker_checksum() follow.
inline constexpr const char* worker_option = "--kernel-worker";

// Kernel Tuner accepts a parameter that the kernel never gets, and published T1 files have some.
enum class UnusedParameter { refused, warned_of };

// Checks a spec with a [kernel], and makes accelkit's own worker its persistent program. Throws
// Error.
void set_up_worker(Spec& spec, UnusedParameter unused);

// The worker reads the spec again, and sees by this checksum whether it has been edited meanwhile.
std::string worker_checksum(const Spec& spec);

}  // namespace accelkit::tune
