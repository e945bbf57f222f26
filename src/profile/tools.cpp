#include "profile/tools.h"

#include <array>

#include "base/error.h"
#include "base/text.h"

namespace accelkit {
namespace {

constexpr std::array tools{
    Tool{"timeline", Detail::timeline, "overview", "kernels"},
    Tool{"memory", Detail::access_counts, "overview", "mem_access_sum"},
    // AccelProf's.
    Tool{"mem_trace", Detail::each_access, "overview", "mem_trace"},
    Tool{"app_metric", Detail::access_counts, "app_metric", "mem_access_sum"},
    Tool{"code_check", Detail::tensors, "code_check", "findings"},
    Tool{"hot_analysis", Detail::access_counts, "hot_analysis", "mem_access_sum"},
    Tool{"app_analysis", Detail::access_counts, "app_analysis", "mem_access_sum"},
    Tool{"app_analysis_cpu", Detail::each_access, "app_analysis_cpu", "mem_access_sum"},
    Tool{"time_hotness_cpu", Detail::access_counts, "time_hotness_cpu", "hot_analysis"},
    Tool{"uvm_advisor", Detail::access_counts, "uvm_advisor", "mem_access_sum"},
    Tool{"event_trace", Detail::tensors, "event_trace", "overview"},
    Tool{"event_trace_mgpu", Detail::tensors, "event_trace_mgpu", "overview"},
    Tool{"none", Detail::nothing, "", ""},
};

}  // namespace

std::span<const Tool> all_tools() {
  return tools;
}

const Tool& find_tool(std::string_view name) {
  std::vector<std::string> names;
  for (const Tool& tool : tools) {
    if (tool.name == name) return tool;
    names.emplace_back(tool.name);
  }
  throw UsageError("there is no tool '{}'; -t takes {}", name, join(names, ", "));
}

}  // namespace accelkit
