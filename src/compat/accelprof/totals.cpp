#include "compat/accelprof/totals.h"

#include "analysis/memory_history.h"
#include "base/statistics.h"

namespace accelkit::accelprof {

void Tally::add(int64_t size) {
  ++count;
  if (size == no_value) {
    lacks_sizes = true;
  } else {
    accumulate(bytes, size);
  }
}

void Tally::print(std::string_view label, ResultFile& file) const {
  file.print("{:12} count: {:<10}, size: {}\n", label, count,
             lacks_sizes ? "not observed" : exact_size_text(bytes));
}

MemoryTotals memory_totals(const Trace& trace) {
  MemoryTotals all;
  for (const MemoryEvent& event : memory_history(trace)) {
    if (event.device == host_device) continue;
    Totals& totals = event.is_tensor ? all.tensors : all.allocations;
    (event.allocates ? totals.allocated : totals.released).add(event.bytes);
    totals.peak = std::max(totals.peak, event.live_in_all);
  }
  return all;
}

const MemoryUse& memory_of(const Trace& trace) {
  static const MemoryUse none;
  return trace.memory ? *trace.memory : none;
}

void print_rule(char mark, ResultFile& file) {
  file.print("{}\n", std::string(80, mark));
}

}  // namespace accelkit::accelprof
