#pragma once

#include "analysis/memory_totals.h"
#include "compat/accelprof/result_file.h"

namespace accelkit::accelprof {

void print_tally(std::string_view label, const SizeTally& tally, ResultFile& file);

// Returns the rank's record of memory use, which is empty if it recorded none.
const MemoryUse& memory_of(const Trace& trace);

void print_rule(char mark, ResultFile& file);

}  // namespace accelkit::accelprof
