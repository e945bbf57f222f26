#pragma once

#include <span>
#include <string_view>

namespace accelkit {

// What is recorded of a run. Each holds all that the one before does.
enum class Detail { nothing, timeline, tensors, access_counts, each_access };

// What -t chooses.
struct Tool {
  std::string_view name;
  Detail detail;
  std::string_view report;   // printed when the job ends
  std::string_view further;  // the report to suggest next

  [[nodiscard]] bool needs_accesses() const { return detail >= Detail::access_counts; }
};

// The first is the default.
std::span<const Tool> all_tools();

// Throws UsageError.
const Tool& find_tool(std::string_view name);

}  // namespace accelkit
