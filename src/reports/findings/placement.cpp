#include "reports/findings/placement.h"

#include <fmt/core.h>

#include <charconv>

#include "base/process.h"
#include "base/text.h"

namespace accelkit {

const Process* working_process(const Trace& trace) {
  if (std::ranges::all_of(trace.processes,
                          [](const Process& process) { return process.cpus.empty(); }))
    return nullptr;
  std::vector<int64_t> calls(trace.processes.size());
  for (const Kind kind : {Kind::call, Kind::communication, Kind::range}) {
    for (const uint32_t thread : trace[kind][Ref::thread]) ++calls[trace.threads[thread].process];
  }
  const Process& busiest = trace.processes[std::ranges::max_element(calls) - calls.begin()];
  return std::ranges::count(busiest.cpus, true) == 0 ? nullptr : &busiest;
}

std::string cpu_list(const std::vector<bool>& cpus) {
  std::vector<std::string> parts;
  for (size_t first = 0; first < cpus.size(); ++first) {
    if (!cpus[first]) continue;
    size_t last = first;
    while (last + 1 < cpus.size() && cpus[last + 1]) ++last;
    parts.push_back(last == first ? std::to_string(first) : fmt::format("{}-{}", first, last));
    first = last;
  }
  return join(parts, ",");
}

bool has_any_of(const std::vector<bool>& cpus, std::string_view list) {
  for (const std::string& part : split(list, ',')) {
    const char* const end = part.data() + part.size();
    size_t first = 0;
    const char* const dash = std::from_chars(part.data(), end, first).ptr;
    size_t last = first;
    if (dash != end) std::from_chars(dash + 1, end, last);
    for (size_t cpu = first; cpu <= last && cpu < cpus.size(); ++cpu) {
      if (cpus[cpu]) return true;
    }
  }
  return false;
}

std::string run_line(const std::string& program, int64_t ranks) {
  return fmt::format("{}accelkit run -- {} ...",
                     ranks > 1 ? fmt::format("mpirun -n {} ", ranks) : "",
                     program.empty() ? "PROGRAM" : shell_quoted(program));
}

}  // namespace accelkit
