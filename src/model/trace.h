#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/events.h"
#include "model/names.h"

namespace accelkit {

enum class Kind : uint8_t {
  kernel,
  copy,
  fill,
  graph,            // a launch of many kernels and copies that was timed only as a whole
  call,             // to the accelerator's API
  os_call,          // to the C library
  range,            // the program's own annotation
  allocation,       // device memory, from its allocation to its release
  communication,    // an MPI or NCCL call, on the host
  synchronization,  // a wait for an event, a queue or a device, named by wait_label()
  host_fault,       // page faults in unified memory
  device_fault,
  overhead,  // the profiler's own work, on a thread
  count_
};

inline constexpr size_t kind_count = static_cast<size_t>(Kind::count_);
inline constexpr std::array device_work{Kind::kernel, Kind::copy, Kind::fill, Kind::graph};
inline constexpr std::array transfer_kinds{Kind::copy, Kind::fill};

enum class KernelSpelling { demangled, base, mangled };

// The columns that a report reads. A reader fills all of them and may leave out all others.
struct Needs {
  std::array<Fields, kind_count> fields;
  KernelSpelling spelling = KernelSpelling::demangled;
  uint32_t memory_parts = 0;  // a set of MemoryPart

  Needs& add(Kind kind, const Fields& more) {
    fields[static_cast<size_t>(kind)] = (*this)[kind] | more;
    return *this;
  }
  Needs& add(std::span<const Kind> kinds, const Fields& more) {
    for (const Kind kind : kinds) add(kind, more);
    return *this;
  }
  Needs& add(const Needs& more) {
    for (size_t i = 0; i < kind_count; ++i) fields[i] = fields[i] | more.fields[i];
    memory_parts |= more.memory_parts;
    return *this;
  }
  const Fields& operator[](Kind kind) const { return fields[static_cast<size_t>(kind)]; }
};

struct Interval {
  int64_t start = 0;
  int64_t end = 0;

  [[nodiscard]] int64_t length() const { return end - start; }
  bool operator==(const Interval&) const = default;
};

inline constexpr Interval all_time{-2 * max_time, 2 * max_time};

// The shortest interval that holds both.
inline Interval hull(Interval a, Interval b) {
  return {std::min(a.start, b.start), std::max(a.end, b.end)};
}

struct Process {
  int64_t pid = no_value;
  NameId host = 0;
  std::vector<bool> cpus = {};  // those that it may run on, by number; empty if not known
};

struct Thread {
  uint32_t process = 0;
  int64_t tid = no_value;
  int64_t priority = no_value;
  NameId name = 0;
};

struct Device {
  int64_t number = no_value;    // as the process that used it counts
  int64_t physical = no_value;  // the same in every process of the rank
  NameId name = 0;
  NameId pci = 0;          // "0000:c1:00.0"
  NameId nearby_cpus = 0;  // "0-15"
};

struct MemoryUse;

// What one rank did, in terms that no vendor owns.
struct Trace {
  explicit Trace(const Needs& needs = {}) {
    for (size_t i = 0; i < kind_count; ++i) events[i] = Events(needs.fields[i]);
  }

  Events& operator[](Kind kind) { return events[static_cast<size_t>(kind)]; }
  const Events& operator[](Kind kind) const { return events[static_cast<size_t>(kind)]; }

  [[nodiscard]] const std::string& name(Kind kind, RowIndex row) const {
    return names[(*this)[kind][Ref::name][row]];
  }
  [[nodiscard]] const Thread& thread(Kind kind, RowIndex row) const {
    return threads[(*this)[kind][Ref::thread][row]];
  }
  [[nodiscard]] int64_t pid(const Thread& thread) const { return processes[thread.process].pid; }

  int64_t rank = 0;
  int64_t job_size = no_value;        // ranks that ran, recorded or not, if the source says
  int64_t origin = no_value;          // time 0, on the clock of a vendor's trace
  std::string program;                // empty if the source does not say
  std::optional<Interval> recording;  // the time that was observed, if the source says
  int64_t program_start = no_value;   // known even while the program still runs
  Interval chosen =
      all_time;             // by a filter; beyond it there are only the events that reach into it
  bool is_partial = false;  // the program ran for longer than the recording
  bool is_excerpt = false;  // the profiler chose what to record, and nothing is missing
  bool has_losses = false;  // some work of the time that was recorded is missing
  bool is_instrumented = false;  // kernels ran under a tool, so times give only the order
  bool is_from_nsys = false;     // The reports that nsys has too then keep its definitions.
  std::vector<Interval> pauses;  // in order: when the user chose not to record
  std::array<Events, kind_count> events;
  Names names;
  std::vector<Process> processes{1};
  std::vector<Thread> threads{1};
  std::vector<Device> devices{1};
  std::shared_ptr<MemoryUse> memory;  // what kernels touched; null if that was not recorded
  std::vector<std::string> warnings;  // what the source lost or could not see
};

// For readers: the index in one of a Trace's lists of the entry for `key`, made on first sight.
template <class Map, class Entry, class Make>
uint32_t index_for(const typename Map::key_type& key, Map& known, std::vector<Entry>& list,
                   Make make) {
  const auto [entry, is_new] = known.try_emplace(key, list.size());
  if (is_new) list.push_back(make());
  return entry->second;
}

using RankReader = std::function<Trace(const Needs&)>;

// The ranks of one run, each read when it is wanted.
struct Job {
  // What `diff` needs to tell repeats of a measurement from other jobs.
  struct Origin {
    std::string profiler;
    std::string folder;  // the user's folder in which the job was found, or empty if it was named
    size_t run = 0;      // replicas that ran at the same time have the same number
    std::function<int64_t()> find_start;  // returns Unix time or no_value, and may read a file
  };

  std::string source;  // the path that the user gave
  std::vector<RankReader> ranks;
  std::vector<std::string> warnings;  // of the job as a whole
  std::vector<std::string> unread;    // kinds of data in the source that no Trace holds
  Origin origin = {};
  // This is set while each of `ranks` reads a whole file, whatever processes that holds. It returns
  // the readers of the real ranks.
  std::function<std::vector<RankReader>()> divide_files = {};
};

}  // namespace accelkit
