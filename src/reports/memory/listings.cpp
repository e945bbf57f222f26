// Each allocation, each launch's blocks, and each access.
#include "reports/memory/observed.h"
#include "reports/report.h"

namespace accelkit {
namespace {

void list_allocations(const Trace& trace, const RowSink& sink) {
  constexpr std::array residences{"device", "host", "shared", "module", "address range"};
  const MemoryUse& memory = *trace.memory;
  const auto launches_before = [&](int64_t time) -> Cell {
    if (time == max_time) return {};
    const auto next = std::ranges::lower_bound(memory.launches, time, {}, &Launch::time);
    if (next != memory.launches.end()) return next->number;
    return memory.launches.empty() ? 0 : memory.launches.back().number + 1;
  };
  for (RegionIndex i = 0; i < memory.allocations.size(); ++i) {
    const Region& region = memory.allocations[i];
    sink({region_cell(i), static_cast<int64_t>(region.address), region.bytes,
          residences[static_cast<size_t>(region.residence)],
          observed(region.device == host_device ? no_value : region.device),
          observed(trace.processes[region.process].pid), launches_before(region.allocated),
          launches_before(region.released)});
  }
}

Document each_allocation(const Input& input) {
  return observed_listing(input,
                          {{"Allocation"},
                           {"Address", Unit::address},
                           {"Size", Unit::bytes},
                           {"Kind", Unit::text},
                           {"Device"},
                           {"Pid"},
                           {"Made Before Launch"},
                           {"Freed Before Launch"}},
                          needs_of(memory_part::launches), list_allocations);
}

void list_blocks(const Trace& trace, const RowSink& sink) {
  for (const Launch& launch : trace.memory->launches) {
    for (const BlockRun& run : launch.blocks) {
      const int64_t block_bytes = trace.memory->allocations[run.allocation].block_bytes;
      sink({launch.number, region_cell(run.allocation), run.first * block_bytes, block_bytes,
            int64_t{run.blocks}, run.loads, run.stores, run.atomics, trace.names[launch.kernel]});
    }
  }
}

Document each_block(const Input& input) {
  return observed_listing(input,
                          {{"Launch"},
                           {"Allocation"},
                           {"Offset"},
                           {"Block Bytes"},
                           {"Blocks"},
                           {"Loads Each"},
                           {"Stores Each"},
                           {"Atomics Each"},
                           {"Kernel", Unit::text}},
                          needs_of(memory_part::blocks), list_blocks);
}

void list_accesses(const Trace& trace, const RowSink& sink) {
  constexpr std::array kinds{"load", "store", "atomic"};
  const MemoryUse& memory = *trace.memory;
  LiveRegions allocations(memory.allocations);
  LiveRegions tensors(memory.tensors);
  for (const Launch& launch : memory.launches) {
    if (!launch.read_accesses) continue;
    allocations.advance_to(launch.time);
    tensors.advance_to(launch.time);
    launch.read_accesses([&](const Access& access) {
      const RegionIndex allocation = allocations.find(launch.process, access.address);
      Cell offset;
      if (allocation != no_region)
        offset = static_cast<int64_t>(access.address - memory.allocations[allocation].address);
      sink({launch.number, int64_t{access.warp}, int64_t{access.lane},
            kinds[static_cast<size_t>(access.kind)], static_cast<int64_t>(access.address),
            int64_t{access.bytes}, region_cell(allocation), offset,
            region_cell(tensors.find(launch.process, access.address)), trace.names[launch.kernel]});
    });
  }
}

Document each_access(const Input& input) {
  return observed_listing(input,
                          {{"Launch"},
                           {"Warp"},
                           {"Lane"},
                           {"Kind", Unit::text},
                           {"Address", Unit::address},
                           {"Bytes"},
                           {"Allocation"},
                           {"Offset"},
                           {"Tensor"},
                           {"Kernel", Unit::text}},
                          needs_of(memory_part::accesses),
                          [input](const Trace& trace, const RowSink& sink) {
                            warn_of_cut_trace(input, trace);
                            list_accesses(trace, sink);
                          });
}

}  // namespace

const Report allocation_listing{.name = "mem_alloc_trace",
                                .short_name = "allocation_list",
                                .title = "Each allocation, by the number that other reports use",
                                .make = each_allocation};

const Report block_listing{.name = "mem_block_trace",
                           .short_name = "block_list",
                           .title = "The blocks that each launch touched",
                           .names_kernels = true,
                           .make = each_block};

const Report access_listing{.name = "mem_trace",
                            .short_name = "access_list",
                            .title = "Each access",
                            .names_kernels = true,
                            .make = each_access};

}  // namespace accelkit
