#include "collectors/sanitizer/batch.h"

#include <atomic>
#include <bit>

#include "collectors/sanitizer/problems.h"
#include "collectors/sanitizer/settings.h"

namespace accelkit::sanitizer {
namespace {

// 55 MB. It must last until the program next waits, which may be thousands of launches away.
constexpr uint64_t least_entries = 1 << 19;
constexpr uint64_t most_entries = 1 << 28;

constexpr uint64_t least_trace_room = 1 << 20;

constinit std::atomic<uint64_t> wanted_entries = least_entries;
constinit std::atomic<uint32_t> traces_reserved = 0;

}  // namespace

// Half of the entries are for blocks, as if a launch touched them all, and half for sites.
bool Batch::is_outgrown() const {
  return live_blocks() > tally_.entry_room / 2;
}

bool Batch::reserve(DeviceMemory& memory, size_t bytes) const {
  if (bytes <= memory.bytes) return true;
  void* address = nullptr;
  if (!succeeds(api.allocate(stream_.context, &address, bytes), Problem::preparing)) return false;
  memory = {static_cast<char*>(address), bytes};
  return true;
}

// In pinned host memory, which the device writes directly: a trace may be larger than what the
// program leaves of the device's. Each further stream gets half as much, to bound the sum.
void Batch::reserve_trace() {
  if (is_trace_full()) tally_.trace_room = 0;
  if (is_trace_full() || tally_.trace != nullptr) return;
  const uint64_t least = std::min(settings.trace_limit, least_trace_room);
  uint64_t room = std::max(settings.trace_limit >> std::min(traces_reserved++, 63U), least);
  for (; room >= least; room /= 2) {
    void* address = nullptr;
    if (room > SIZE_MAX / sizeof(TraceItem) ||
        api.allocate_pinned(stream_.context, &address, room * sizeof(TraceItem)) !=
            SANITIZER_SUCCESS)
      continue;
    tally_.trace = static_cast<TraceItem*>(address);
    tally_.trace_room = room;
    return;
  }
}

bool Batch::start() {
  const uint64_t wanted = std::max(wanted_entries.load(), 2 * live_blocks());
  const uint64_t room = std::bit_ceil(std::min(wanted, most_entries));
  const size_t zeroed_bytes = sizeof(Totals) + 2 * room * sizeof(uint32_t);
  if (!reserve(outputs_, zeroed_bytes + room * sizeof(Entry))) return false;
  tally_.totals = reinterpret_cast<Totals*>(outputs_.address);
  tally_.slots = reinterpret_cast<uint32_t*>(outputs_.address + sizeof(Totals));
  tally_.entries = reinterpret_cast<Entry*>(outputs_.address + zeroed_bytes);
  tally_.entry_room = room;
  reserve_trace();
  if (!succeeds(api.fill(outputs_.address, 0, zeroed_bytes, stream_.handle), Problem::preparing))
    return false;
  start_time_ = snapshot_.time;
  return true;
}

// The stream's order keeps these copies from reaching the kernel before.
bool Batch::upload(bool has_new_buffers) {
  const size_t buffer_bytes = snapshot_.buffers.size() * sizeof(Buffer);
  if (!reserve(inputs_, std::bit_ceil(sizeof(Tally) + buffer_bytes))) return false;
  auto* buffers = reinterpret_cast<Buffer*>(inputs_.address + sizeof(Tally));
  const uint32_t allocations = snapshot_.allocation_count;
  tally_.allocations = {buffers, allocations};
  tally_.tensors = {buffers + allocations,
                    static_cast<uint32_t>(snapshot_.buffers.size() - allocations)};
  const auto copy = [&](void* target, void* source, size_t bytes) {
    return bytes == 0 ||
           succeeds(api.upload(target, source, bytes, stream_.handle), Problem::preparing);
  };
  return copy(buffers, snapshot_.buffers.begin(), has_new_buffers ? buffer_bytes : 0) &&
         copy(inputs_.address, &tally_, sizeof tally_);
}

const Tally* Batch::prepare(const Stream& stream, bool keeps_instructions_apart) {
  stream_ = stream;
  ++tally_.submission;
  tally_.keeps_instructions_apart = keeps_instructions_apart;
  const uint64_t uploaded_version = snapshot_.version;
  if (!update(snapshot_)) {
    report(Problem::host_memory);
  } else if ((!is_idle() || start()) && upload(snapshot_.version != uploaded_version)) {
    return reinterpret_cast<const Tally*>(inputs_.address);
  }
  snapshot_.version = 0;
  return nullptr;
}

bool Batch::add(Launch launch) {
  launch.origin.submission = tally_.submission;
  if (launches_.add(launch)) return true;
  report(Problem::host_memory);
  return false;
}

void Batch::mark_submission_partial() {
  for (Launch& launch : launches_) {
    if (launch.origin.submission == tally_.submission) launch.mark_partial();
  }
}

bool Batch::download(Totals& totals, Array<Entry>& entries) const {
  const auto copy = [&](void* target, void* source, size_t bytes) {
    return bytes == 0 ||
           succeeds(api.download(target, source, bytes, stream_.handle), Problem::reading);
  };
  if (!copy(&totals, tally_.totals, sizeof totals)) return false;
  if (entries.resize(std::min<uint64_t>(totals.entries, tally_.entry_room)))
    return copy(entries.begin(), tally_.entries, entries.size() * sizeof(Entry));
  report(Problem::host_memory);
  return false;
}

void Batch::read() {
  Totals totals{};
  Array<Entry> entries;
  if (!download(totals, entries)) {
    for (Launch& launch : launches_) {
      if (launch.is_observed()) launch.record.coverage = capture::Coverage::not_instrumented;
    }
    totals = {};
    entries.clear();
  }
  if (totals.lost_requests > 0) {
    report(Problem::full_table);
    for (Launch& launch : launches_) launch.mark_partial();
    wanted_entries = std::max(wanted_entries.load(), uint64_t{4} * tally_.entry_room);
  }
  write_results(launches_, entries,
                {tally_.trace, std::min(totals.trace_items, tally_.trace_room)});
  launches_.clear();
  start_time_ = 0;
}

}  // namespace accelkit::sanitizer
