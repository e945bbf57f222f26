#include "base/text.h"
#include "compat/accelprof/results.h"
#include "compat/accelprof/totals.h"

namespace accelkit::accelprof {
namespace {

constexpr int managed_flag = 2;  // The Sanitizer API's flag for managed memory.

void print_invocations(const Trace& trace, ResultFile& file) {
  std::map<std::string_view, int64_t> counts;
  for (const Launch& launch : memory_of(trace).launches) ++counts[trace.names[launch.kernel]];
  std::vector<std::pair<std::string_view, int64_t>> sorted(counts.begin(), counts.end());
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& entry) { return entry.second; });
  for (const auto& [name, count] : sorted) file.print("InvCount={}\t{}\n", count, printable(name));
}

}  // namespace

std::filesystem::path write_app_metric(const Trace& trace, const Place& place) {
  const MemoryUse& memory = memory_of(trace);
  ResultFile file(place.dated(place.app, ".log"));
  for (size_t i = 0; i < memory.allocations.size(); ++i) {
    const Region& region = memory.allocations[i];
    file.print("Alloc({}) {}:\t{} {}\n", region.residence == Residence::shared ? managed_flag : 0,
               i, region.address, exact_size_text(region.bytes));
  }
  file.print("\n");

  const std::vector<LaunchFootprint> footprints = footprints_from_counts(memory);
  for (const LaunchFootprint& one : footprints) {
    if (!one.is_known) continue;
    file.print("Kernel {} (refs={}, objs={}, obj_size={}, {}):\t{}\n", one.launch->number,
               one.accesses, one.allocations.regions, one.allocations.bytes,
               size_text(one.allocations.bytes), printable(trace.names[one.launch->kernel]));
  }
  file.print("\n");
  print_invocations(trace, file);

  const auto print_size = [&](std::string_view title, int64_t size) {
    file.print("{}: {}B ({})\n", title, size, size_text(size));
  };
  const auto print_count = [&](std::string_view title, int64_t count) {
    file.print("{}: {} ({})\n", title, count, count_text(count));
  };
  const LaunchTotals totals = launch_totals(footprints);
  const auto mean = [&](const LaunchMeasure& measure) {
    return totals.launches == 0 ? 0 : measure.total / totals.launches;
  };
  const std::string rule(30, '-');
  const int64_t peak = memory_totals(trace).allocations.peak;
  file.print("\nNumber of allocations: {}\nNumber of kernels: {}\n", memory.allocations.size(),
             memory.launches.size());
  print_size("Maximum memory usage", peak);
  file.print("{}\nMaximum objects per kernel: {}\n", rule, totals.allocations.most);
  file.print("Average objects per kernel: {}\n", mean(totals.allocations));
  file.print("Total objects per kernel: {}\n", totals.allocations.total);
  print_size("Maximum object size per kernel", totals.allocation_bytes.most);
  print_size("Average object size per kernel", mean(totals.allocation_bytes));
  file.print("{}\n", rule);
  if (totals.accesses.most > 0) {
    const Launch* busiest = totals.accesses.most_in;
    file.print("Maximum memory accesses kernel: {} (Kernel ID: {})\n",
               printable(trace.names[busiest->kernel]), busiest->number);
  }
  print_count("Maximum memory accesses per kernel", totals.accesses.most);
  print_count("Average memory accesses per kernel", mean(totals.accesses));
  print_count("Total memory accesses", totals.accesses.total);
  if (const std::optional<double> per_page = totals.accesses_per_page(peak))
    file.print("Average accesses per page: {:g}\n", *per_page);
  return file.finish();
}

}  // namespace accelkit::accelprof
