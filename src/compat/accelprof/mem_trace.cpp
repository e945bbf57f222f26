#include "compat/accelprof/results.h"
#include "compat/accelprof/totals.h"

namespace accelkit::accelprof {
namespace {

constexpr int page_bits = 12;

// In AccelProf's flags, 1 is a read and 2 is a write.
int flags_of(AccessKind kind) {
  if (kind == AccessKind::atomic) return 3;
  return kind == AccessKind::load ? 1 : 2;
}

}  // namespace

// The clock in these files ticks once for each access, and for each start and end of a launch.
std::filesystem::path write_mem_trace(const Trace& trace, const Place& place) {
  const MemoryUse& memory = memory_of(trace);
  ResultFolder folder(place.dated("traces_" + place.app, ""));
  LiveRegions allocations(memory.allocations);
  LiveRegions tensors(memory.tensors);
  int64_t tick = 0;
  for (const Launch& launch : memory.launches) {
    if (!launch.read_accesses && (!launch.is_counted() || launch.untraced > 0)) continue;
    ResultFile file(folder / fmt::format("kernel_{}.txt", launch.number));
    const auto print_live = [&](std::string_view label, LiveRegions& live,
                                const std::vector<Region>& regions) {
      file.print("\n");
      live.advance_to(launch.time);
      for (const RegionIndex index : live.of(launch.process))
        file.print("{}:  {} {}\n", label, regions[index].address, regions[index].bytes);
    };
    const int64_t start = ++tick;
    if (launch.read_accesses) {
      launch.read_accesses([&](const Access& access) {
        file.print("{} {} {} {} {} {}\n", access.address >> page_bits, access.address, access.bytes,
                   ++tick, flags_of(access.kind), access.warp);
      });
    }
    print_live("ALLOCATION", allocations, memory.allocations);
    print_live("TENSOR", tensors, memory.tensors);
    file.print("\nKERNEL: {} {}\n", start, ++tick);
    if (launch.untraced > 0) file.print("CUT: {} more accesses\n", launch.untraced);
    file.finish();
  }
  return folder.finish();
}

}  // namespace accelkit::accelprof
