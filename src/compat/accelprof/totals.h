#pragma once

#include "compat/accelprof/result_file.h"
#include "model/memory.h"

namespace accelkit::accelprof {

struct Tally {
  int64_t count = 0;
  int64_t bytes = 0;
  bool lacks_sizes = false;

  void add(int64_t size);  // which may be no_value
  void print(std::string_view label, ResultFile& file) const;
};

// Of the allocations, or the tensors, on devices.
struct Totals {
  Tally allocated;
  Tally released;
  int64_t peak = 0;
};

struct MemoryTotals {
  Totals allocations;
  Totals tensors;
};

MemoryTotals memory_totals(const Trace& trace);

// An empty one if the rank recorded none.
const MemoryUse& memory_of(const Trace& trace);

void print_rule(char mark, ResultFile& file);

}  // namespace accelkit::accelprof
