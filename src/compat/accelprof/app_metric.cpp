#include "analysis/memory_footprints.h"
#include "base/statistics.h"
#include "base/text.h"
#include "compat/accelprof/results.h"
#include "compat/accelprof/totals.h"

namespace accelkit::accelprof {
namespace {

constexpr double page_bytes = 4096;
constexpr int managed_flag = 2;  // the Sanitizer API's

// Of one number, over launches.
struct Spread {
  int64_t launches = 0;
  int64_t total = 0;
  int64_t most = 0;

  void add(int64_t value) {
    ++launches;
    accumulate(total, value);
    most = std::max(most, value);
  }
  [[nodiscard]] int64_t mean() const { return launches == 0 ? 0 : total / launches; }
};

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

  Spread accesses;
  Spread objects;
  Spread bytes;
  const Launch* busiest = nullptr;
  for (const LaunchFootprint& one : footprints_from_counts(memory)) {
    if (!one.is_known) continue;
    file.print("Kernel {} (refs={}, objs={}, obj_size={}, {}):\t{}\n", one.launch->number,
               one.accesses, one.allocations.regions, one.allocations.bytes,
               size_text(one.allocations.bytes), printable(trace.names[one.launch->kernel]));
    if (one.accesses > accesses.most) busiest = one.launch;
    accesses.add(one.accesses);
    objects.add(one.allocations.regions);
    bytes.add(one.allocations.bytes);
  }
  file.print("\n");
  print_invocations(trace, file);

  const auto print_size = [&](std::string_view title, int64_t size) {
    file.print("{}: {}B ({})\n", title, size, size_text(size));
  };
  const auto print_count = [&](std::string_view title, int64_t count) {
    file.print("{}: {} ({})\n", title, count, count_text(count));
  };
  const std::string rule(30, '-');
  const int64_t peak = memory_totals(trace).allocations.peak;
  file.print("\nNumber of allocations: {}\nNumber of kernels: {}\n", memory.allocations.size(),
             memory.launches.size());
  print_size("Maximum memory usage", peak);
  file.print("{}\nMaximum objects per kernel: {}\n", rule, objects.most);
  file.print("Average objects per kernel: {}\n", objects.mean());
  file.print("Total objects per kernel: {}\n", objects.total);
  print_size("Maximum object size per kernel", bytes.most);
  print_size("Average object size per kernel", bytes.mean());
  file.print("{}\n", rule);
  if (busiest != nullptr) {
    file.print("Maximum memory accesses kernel: {} (Kernel ID: {})\n",
               printable(trace.names[busiest->kernel]), busiest->number);
  }
  print_count("Maximum memory accesses per kernel", accesses.most);
  print_count("Average memory accesses per kernel", accesses.mean());
  print_count("Total memory accesses", accesses.total);
  if (peak > 0) {
    file.print("Average accesses per page: {:g}\n",
               static_cast<double>(accesses.total) * page_bytes / static_cast<double>(peak));
  }
  return file.finish();
}

}  // namespace accelkit::accelprof
