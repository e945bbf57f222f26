#include "collectors/nvbit/launches.h"

#include <unistd.h>

#include <cstring>
#include <utility>

#include "capture/access_counting.h"
#include "capture/access_settings.h"
#include "capture/thread.h"
#include "capture/writer.h"
#include "collectors/address_map.h"
#include "collectors/lock.h"
#include "collectors/nvbit/lines.h"
#include "collectors/window/window.h"

namespace accelkit::nvbit {
namespace {

using namespace capture;

// The tool says nothing of allocations, so accesses are counted by aligned ranges of addresses.
constexpr uint64_t range_bytes = 2 << 20;
constexpr uint64_t block_bytes = block_bytes_for(range_bytes);
// A launch's requests come later, from another thread, and a graph's kernels run side by side. So
// a launch stays open until a request comes from this many launches further on in its context.
constexpr uint64_t open_launches = 256;
constexpr uint32_t warp_slots = 64;

struct Range {
  uint64_t address;
  AccessCounts counts;
  BlockCounts blocks[block_count_for(range_bytes)];
  Range* next;
};

struct Launch {
  AccessLaunchRecord record;
  uint32_t grid[2];
  uint64_t traced;
  AddressMap<Range> ranges;
  Range* first_range;
  Launch* next;
};

struct Context {
  uint32_t device;
  Launch* oldest;
  Launch* newest;
  Context* next;
};

struct Process {
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pid_t pid = 0;  // once it has started
  bool is_recorded = false;
  AccessSettings settings;
  int64_t start_time = 0;
  uint64_t traced = 0;
  // 0, or 1 where the tool prints a launch's number after it has counted on, as that of 1.5 does.
  std::optional<uint64_t> first_launch;
  AddressMap<bool> known_ranges;
  AddressMap<uint64_t> launches_by_kernel;
  AddressMap<Launch> launches;
  AddressMap<Context> contexts;
  Context* last_context = nullptr;
};

constinit Process process;

template <class Counts>
uint64_t& count_of(Counts& counts, AccessKind kind) {
  if (kind == AccessKind::load) return counts.loads;
  return kind == AccessKind::store ? counts.stores : counts.atomics;
}

void start() {
  process.pid = getpid();
  process.is_recorded = start_from_environment("nvbit");
  if (!process.is_recorded) return;
  process.start_time = now();
  process.settings = AccessSettings::from_environment();
  process.settings.record("nvbit", false);
}

void close_oldest(Context& context) {
  Launch& launch = *context.oldest;
  const uint64_t id = launch.record.id;
  while (Range* range = launch.first_range) {
    write(AccessSummaryRecord{id, range->address, 0, range->counts});
    write_blocks({id, range->address, block_bytes}, range->blocks);
    launch.first_range = range->next;
    launch.ranges.erase(key_of(range->address));
  }
  write(launch.record);
  context.oldest = launch.next;
  process.launches.erase(key_of(id));
}

// Which GPU a context is on is not printed, so each stands for one.
Context* context_for(uint64_t handle) {
  Context* context = process.contexts.find_or_add(key_of(handle));
  if (context == nullptr || context->device != 0) return context;
  context->next = std::exchange(process.last_context, context);
  context->device = context->next != nullptr ? context->next->device + 1 : 1;
  write(DeviceRecord{context->device, context->device, name_id("CUDA context"), 0, 0, 0});
  return context;
}

bool open_launch(const LaunchLine& line) {
  const NameId kernel = name_id(line.kernel);
  uint64_t* earlier = process.launches_by_kernel.find_or_add(key_of(kernel));
  Context* context = context_for(line.context);
  if (earlier == nullptr || context == nullptr ||
      process.launches.find(key_of(line.launch)) != nullptr)
    return false;
  Launch* launch = process.launches.find_or_add(key_of(line.launch));
  if (launch == nullptr) return false;
  const Coverage coverage = window::is_open() ? process.settings.choose(line.kernel, (*earlier)++)
                                              : Coverage::outside_window;
  launch->record = {line.launch, now(), 0, kernel, context->device, own_thread_id(), coverage};
  memcpy(launch->grid, line.grid, sizeof line.grid);
  (context->oldest == nullptr ? context->oldest : context->newest->next) = launch;
  context->newest = launch;
  return true;
}

Range* range_for(Launch& launch, uint64_t address) {
  Range* range = launch.ranges.find_or_add(key_of(address));
  if (range == nullptr || range->address != 0) return range;
  range->address = address;
  range->next = std::exchange(launch.first_range, range);
  if (bool* is_known = process.known_ranges.find_or_add(key_of(address));
      is_known != nullptr && !std::exchange(*is_known, true)) {
    write(AllocationRecord{process.start_time, 0, address, range_bytes, 0, Memory::address_range});
  }
  return range;
}

// The GPU aligns each access to its size, so none leaves its block.
bool count(const RequestLine& request, Launch& launch) {
  bool is_counted[warp_threads]{};
  for (uint32_t first = 0; first < warp_threads; ++first) {
    if (request.addresses[first] == 0 || is_counted[first]) continue;
    Range* range = range_for(launch, request.addresses[first] / range_bytes * range_bytes);
    if (range == nullptr) return false;
    uint64_t addresses[warp_threads];
    size_t lanes = 0;
    for (uint32_t lane = first; lane < warp_threads; ++lane) {
      const uint64_t offset = request.addresses[lane] - range->address;
      if (offset >= range_bytes) continue;
      is_counted[lane] = true;
      addresses[lanes++] = request.addresses[lane];
      ++count_of(range->blocks[offset / block_bytes], request.kind);
    }
    count_of(range->counts, request.kind) += lanes;
    range->counts.bytes += lanes * request.bytes;
    count_sectors({addresses, lanes}, request.bytes, range->counts);
  }
  return true;
}

void trace(const RequestLine& request, Launch& launch) {
  const auto& [x, y, z] = request.block;
  const uint32_t warp = (x + launch.grid[0] * (y + launch.grid[1] * z)) * warp_slots + request.warp;
  TracedAccess accesses[warp_threads];
  size_t lanes = 0;
  for (uint32_t lane = 0; lane < warp_threads; ++lane) {
    if (request.addresses[lane] == 0) continue;
    if (process.traced + lanes == process.settings.trace_limit) {
      ++launch.record.untraced;
    } else {
      accesses[lanes++] = TracedAccess{request.addresses[lane], warp, request.bytes & 0xff,
                                       lane % warp_threads, request.kind};
    }
  }
  write_trace({launch.record.id, launch.traced}, {accesses, lanes});
  launch.traced += lanes;
  process.traced += lanes;
}

bool add_request(const RequestLine& request) {
  if (Context* context = process.contexts.find(key_of(request.context))) {
    while (context->oldest != nullptr &&
           context->oldest->record.id + open_launches < request.launch)
      close_oldest(*context);
  }
  Launch* launch = process.launches.find(key_of(request.launch));
  if (launch == nullptr) return false;
  Coverage& coverage = launch->record.coverage;
  if (coverage > Coverage::partial || request.reach == Reach::elsewhere) return true;
  if (request.reach == Reach::unseen) {
    coverage = Coverage::partial;
    return true;
  }
  if (process.settings.trace_limit > 0) trace(request, *launch);
  return count(request, *launch);
}

bool add_line(const char* line) {
  if (const std::optional<RequestLine> request = parse_request(line)) return add_request(*request);
  std::optional<LaunchLine> launch = parse_launch(line);
  if (!launch) return false;
  if (!process.first_launch) process.first_launch = launch->launch;
  if (process.first_launch == 1U) --launch->launch;
  return open_launch(*launch);
}

// A forked child has only its parent's launches, and perhaps a held lock.
[[gnu::destructor]] void close_all() {
  if (process.pid != getpid()) return;
  const Lock lock(process.mutex);
  for (Context* context = process.last_context; context != nullptr; context = context->next) {
    while (context->oldest != nullptr) close_oldest(*context);
  }
}

}  // namespace

bool record_line(const char* line) {
  if (strncmp(line, "CTX 0x", strlen("CTX 0x")) != 0) return false;
  const Lock lock(process.mutex);
  if (process.pid == 0) start();
  if (process.is_recorded && !add_line(line)) {
    write(LossRecord{1}, "NVBit's lines were not in mem_trace's format, or of no open launch");
  }
  return true;
}

}  // namespace accelkit::nvbit
