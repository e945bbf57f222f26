#include "compat/accelprof/totals.h"

namespace accelkit::accelprof {

void print_tally(std::string_view label, const SizeTally& tally, ResultFile& file) {
  file.print("{:12} count: {:<10}, size: {}\n", label, tally.count,
             tally.lacks_sizes ? "not observed" : exact_size_text(tally.bytes));
}

const MemoryUse& memory_of(const Trace& trace) {
  static const MemoryUse none;
  return trace.memory ? *trace.memory : none;
}

void print_rule(char mark, ResultFile& file) {
  file.print("{}\n", std::string(80, mark));
}

}  // namespace accelkit::accelprof
