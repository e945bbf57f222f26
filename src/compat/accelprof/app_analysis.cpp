#include "analysis/memory_footprints.h"
#include "base/text.h"
#include "compat/accelprof/results.h"
#include "compat/accelprof/totals.h"

namespace accelkit::accelprof {
namespace {

void print_totals(std::string_view title, const RegionTotals& totals, ResultFile& file) {
  file.print("{} Stats:\n  Alloc Count: {}\n  Alloc Size: {}\n  Free Count: {}\n  Free Size: {}\n",
             title, totals.allocated.count, totals.allocated.bytes, totals.released.count,
             totals.released.bytes);
}

std::filesystem::path write(const Trace& trace, const Place& place,
                            const std::vector<LaunchFootprint>& footprints) {
  ResultFile file(place.folder / (place.app + "_app_analysis.log"));
  const MemoryTotals totals = memory_totals(trace);
  print_totals("Tensor", totals.tensors, file);
  print_totals("Memory", totals.allocations, file);
  file.print("Kernel Stats:\n");
  for (const auto& [launch, is_known, accesses, allocations, tensors] : footprints) {
    if (!is_known) continue;
    file.print("Kernel ID: {}\n  Kernel Name: {}\n  Access Count: {}\n", launch->number,
               printable(trace.names[launch->kernel]), accesses);
    file.print("  Tensor Working Set Size: {}\n  Memory Working Set Size: {}\n",
               exact_size_text(tensors.bytes), exact_size_text(allocations.bytes));
    file.print("  Tensor Footprint Size: {}\n  Memory Footprint Size: {}\n",
               exact_size_text(tensors.footprint), exact_size_text(allocations.footprint));
  }
  return file.finish();
}

}  // namespace

std::filesystem::path write_app_analysis(const Trace& trace, const Place& place) {
  return write(trace, place, footprints_from_counts(memory_of(trace)));
}

std::filesystem::path write_app_analysis_cpu(const Trace& trace, const Place& place) {
  return write(trace, place, footprints_from_trace(memory_of(trace)));
}

}  // namespace accelkit::accelprof
