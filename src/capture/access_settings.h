// How `profile` tells the collectors which memory accesses to record.
#pragma once

#include <cstdint>
#include <string_view>

#include "capture/access_format.h"

namespace accelkit::capture {

// Unset, or one of the two below. A trace has the counts too.
inline constexpr const char* accesses_variable = "ACCELKIT_ACCESSES";
inline constexpr const char* count_accesses = "counts";
inline constexpr const char* trace_accesses = "trace";

// Texts, one to a line, of which a kernel's name must hold one. Unset for all kernels.
inline constexpr const char* kernel_filter_variable = "ACCELKIT_ACCESS_KERNELS";
// N, to observe each kernel's launches 1, N + 1, 2N + 1... Counting for each kernel keeps a loop of
// N kernels from showing only one of them.
inline constexpr const char* every_variable = "ACCELKIT_ACCESS_EVERY";
// The most accesses in one process's trace. Later ones are only counted.
inline constexpr const char* trace_limit_variable = "ACCELKIT_ACCESS_TRACE_LIMIT";
inline constexpr uint64_t default_trace_limit = 32'000'000;  // a quarter of the default --max-size

// Set to anything to record the blocks of a framework's allocator.
inline constexpr const char* tensors_variable = "ACCELKIT_TENSORS";

struct AccessSettings {
  bool counts = false;
  uint64_t trace_limit = 0;  // 0 for no trace
  uint64_t every = 1;
  std::string_view kernel_filter;

  static AccessSettings from_environment();

  // Whether to observe a launch: whole, filtered_out or sampled_out. `earlier_launches` are those
  // of the same kernel.
  [[nodiscard]] Coverage choose(std::string_view kernel, uint64_t earlier_launches) const;

  // Writes the AccessSettingRecord.
  void record(std::string_view backend, bool sees_transfers) const;
};

}  // namespace accelkit::capture
