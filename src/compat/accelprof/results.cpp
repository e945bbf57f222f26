#include "compat/accelprof/results.h"

#include <fmt/chrono.h>

#include <ctime>

#include "analysis/memory_history.h"
#include "analysis/memory_operators.h"

namespace accelkit::accelprof {
namespace {

constexpr std::array writers{
    ResultWriter{"mem_trace", memory_part::accesses, write_mem_trace},
    ResultWriter{"app_metric", memory_part::launches, write_app_metric},
    ResultWriter{"code_check", memory_part::launches, write_code_check},
    ResultWriter{"hot_analysis", memory_part::blocks, write_hot_analysis},
    ResultWriter{"app_analysis", memory_part::launches, write_app_analysis},
    ResultWriter{"app_analysis_cpu", memory_part::accesses, write_app_analysis_cpu},
    ResultWriter{"time_hotness_cpu", memory_part::blocks | memory_part::accesses,
                 write_time_hotness},
    ResultWriter{"uvm_advisor", memory_part::launches, write_uvm_advisor},
    ResultWriter{"event_trace", memory_part::regions, write_event_trace},
    ResultWriter{"event_trace_mgpu", memory_part::regions, write_event_trace_by_device},
};

}  // namespace

std::filesystem::path Place::dated(const std::string& prefix, const std::string& suffix) const {
  for (time_t second = start;; ++second) {
    std::filesystem::path path =
        folder / fmt::format("{}_{:%Y-%m-%d_%H-%M-%S}{}", prefix, *std::localtime(&second), suffix);
    if (!std::filesystem::exists(path)) return path;
  }
}

Needs ResultWriter::needs() const {
  Needs needs;
  add_history_needs(needs);
  add_operator_needs(needs);
  needs.add(Kind::kernel, {Value::start})
      .add(Kind::copy, {Value::bytes, Ref::direction})
      .add(Kind::fill, {Value::bytes});
  needs.memory_parts |= memory_parts;
  return needs;
}

const ResultWriter* find_result_writer(std::string_view tool) {
  const auto* writer = std::ranges::find(writers, tool, &ResultWriter::tool);
  return writer == writers.end() ? nullptr : writer;
}

}  // namespace accelkit::accelprof
