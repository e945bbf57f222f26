#include "check_file.h"

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "base/error.h"
#include "base/file.h"
#include "base/parallel.h"
#include "readers/sqlite/database.h"
#include "readers/vendor/recording.h"
#include "trace/labels.h"

namespace accelkit {
namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

// The number of workers is fixed on first use. Threads would make runs slow and hard to repeat.
void use_one_worker() {
  cpu_set_t allowed;
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  sched_getaffinity(0, sizeof allowed, &allowed);
  sched_setaffinity(0, sizeof one, &one);
  worker_count();
  sched_setaffinity(0, sizeof allowed, &allowed);
}

Needs everything() {
  Fields fields;
  for (size_t i = 0; i < value_count; ++i) fields = fields | Fields{static_cast<Value>(i)};
  for (size_t i = 0; i < ref_count; ++i) fields = fields | Fields{static_cast<Ref>(i)};
  Needs needs;
  needs.fields.fill(fields);
  return needs;
}

void check_events(const Trace& trace, const Events& events) {
  const auto all_below = [&](Ref ref, size_t size) {
    require(std::ranges::all_of(events[ref], [&](uint32_t index) { return index < size; }));
  };
  for (const Ref ref : {Ref::name, Ref::domain, Ref::source_memory, Ref::target_memory}) {
    all_below(ref, trace.names.size());
  }
  all_below(Ref::process, trace.processes.size());
  all_below(Ref::thread, trace.threads.size());
  all_below(Ref::device, trace.devices.size());
  all_below(Ref::direction, copy_directions.size());
  all_below(Ref::exchange, exchanges.size());
  for (RowIndex row = 0; row < events.size(); ++row) {
    require(events.duration(row) >= 0 && events.start(row) >= trace.recording->start &&
            events.end(row) <= trace.recording->end);
  }
}

}  // namespace

void check_file(std::string_view text) {
  if (text.starts_with(sqlite::file_magic)) return;  // SQLite parses those
  static const Descriptor file = [] {
    use_one_worker();
    return Descriptor(memfd_create("input", 0));
  }();
  require(ftruncate(file.get(), 0) == 0 &&
          pwrite(file.get(), text.data(), text.size(), 0) == std::ssize(text));
  try {
    const std::optional<VendorFile> known =
        recognize_vendor_file(look_at_source(fmt::format("/proc/self/fd/{}", file.get())));
    if (!known) return;
    const Job job = make_job({Recording{{*known}}});
    const Trace trace = job.ranks[0](everything());
    require(trace.recording->start == 0 && trace.recording->end <= max_time);
    for (const Events& events : trace.events) check_events(trace, events);
    require(job.ranks[0]({}).recording == trace.recording);
  } catch (const Error&) {
    return;
  }
}

}  // namespace accelkit
