#include "reports/findings/placement.h"

#include <fmt/core.h>

namespace accelkit {

const Process* working_process(const StoredTrace& trace) {
  if (std::ranges::all_of(trace.processes,
                          [](const Process& process) { return process.cpus.empty(); }))
    return nullptr;
  std::vector<int64_t> calls(trace.processes.size());
  for (const Kind kind : {Kind::call, Kind::communication, Kind::range}) {
    for (const EventBlock& block : trace[kind].blocks()) {
      if (const Interval threads = block.extremes(Ref::thread); threads.length() == 0) {
        calls[trace.threads[threads.start].process] += block.size();
        continue;
      }
      const Events events = block.unpack({Ref::thread});
      for (const uint32_t thread : events[Ref::thread]) ++calls[trace.threads[thread].process];
    }
  }
  const Process& busiest = trace.processes[std::ranges::max_element(calls) - calls.begin()];
  return std::ranges::count(busiest.cpus, true) == 0 ? nullptr : &busiest;
}

Numbers cpus_of(const Process& process) {
  Numbers cpus;
  for (int cpu = 0; cpu < std::ssize(process.cpus); ++cpu) {
    if (process.cpus[cpu]) cpus.push_back(cpu);
  }
  return cpus;
}

std::string run_line(int64_t ranks) {
  return fmt::format("{}accelkit run -- PROGRAM ...",
                     ranks > 1 ? fmt::format("mpirun -n {} ", ranks) : "");
}

}  // namespace accelkit
