// Writes AccelProf's result files in its formats, for the scripts that read them.
#pragma once

#include <ctime>
#include <filesystem>
#include <string>

#include "model/trace.h"

namespace accelkit::accelprof {

// Where one rank's results go.
struct Place {
  std::filesystem::path folder;
  std::string app;
  time_t start = 0;

  [[nodiscard]] std::filesystem::path log() const { return folder / (app + ".accelprof.log"); }

  // Returns a path such as PREFIX_2025-01-31_12-00-00SUFFIX, with the first second since the start
  // whose name is free.
  [[nodiscard]] std::filesystem::path dated(const std::string& prefix,
                                            const std::string& suffix) const;
};

struct ResultWriter {
  std::string_view tool;
  uint32_t memory_parts;
  // Returns the file or folder to tell the user of.
  std::filesystem::path (*write)(const Trace&, const Place&);

  [[nodiscard]] Needs needs() const;
};

// Returns null if AccelProf has no such tool, or the tool writes nothing.
const ResultWriter* find_result_writer(std::string_view tool);

std::filesystem::path write_mem_trace(const Trace& trace, const Place& place);
std::filesystem::path write_app_metric(const Trace& trace, const Place& place);
std::filesystem::path write_code_check(const Trace& trace, const Place& place);
std::filesystem::path write_hot_analysis(const Trace& trace, const Place& place);
std::filesystem::path write_app_analysis(const Trace& trace, const Place& place);
std::filesystem::path write_app_analysis_cpu(const Trace& trace, const Place& place);
std::filesystem::path write_time_hotness(const Trace& trace, const Place& place);
std::filesystem::path write_uvm_advisor(const Trace& trace, const Place& place);
std::filesystem::path write_event_trace(const Trace& trace, const Place& place);
std::filesystem::path write_event_trace_by_device(const Trace& trace, const Place& place);

}  // namespace accelkit::accelprof
