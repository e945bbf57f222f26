#include "render/export/nsight_catalog.h"

#include "base/text.h"
#include "model/kernel_names.h"
#include "model/labels.h"
#include "model/nsight_ids.h"

namespace accelkit {
namespace {

using nsight::thread_bits;
using Table = NewDatabase::Table;

constexpr Table strings{"StringIds", "id INTEGER PRIMARY KEY, value TEXT"};
constexpr Table processes{"PROCESSES", "globalPid INTEGER, pid INTEGER, name TEXT"};
constexpr Table threads{"ThreadNames", "nameId INTEGER, priority INTEGER, globalTid INTEGER"};
constexpr Table ranks{"MPI_RANKS", "globalTid INTEGER, rank INTEGER"};
constexpr Table gpus{"TARGET_INFO_GPU", "id INTEGER, name TEXT, busLocation TEXT"};
constexpr Table copy_kinds{"ENUM_CUDA_MEMCPY_OPER", "id INTEGER PRIMARY KEY, label TEXT"};
constexpr Table memory_labels{"ENUM_CUDA_MEM_KIND", "id INTEGER PRIMARY KEY, label TEXT"};
// Ours, for what Nsight's schema has no place.
constexpr Table process_places{"ACCELKIT_PROCESSES",
                               "globalPid INTEGER, rank INTEGER, host TEXT, pid INTEGER"};

constexpr int64_t global_id_base = int64_t{1} << 48;
constexpr int64_t first_spare_tid = 2 * first_spare_pid;
constexpr int64_t first_own_copy_kind = 100;

template <class Map, class Make>
int64_t cached(Map& known, const typename Map::key_type& key, Make make) {
  if (const auto entry = known.find(key); entry != known.end()) return entry->second;
  const int64_t id = make();
  return known[key] = id;
}

// nsys prints a copy as "[CUDA memcpy LABEL]".
std::string copy_label(std::string_view name) {
  for (const std::string_view prefix : {"[", "CUDA ", "memcpy "}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  if (name.ends_with(']')) name.remove_suffix(1);
  return std::string(name);
}

}  // namespace

NsightCatalog::NsightCatalog(NewDatabase& database) : database_(database) {
  for (const Table* table : {&strings, &threads, &gpus}) database.create(*table);
  for (int64_t id = 0; id < std::ssize(copy_directions); ++id) {
    database.insert(copy_kinds, {id, copy_directions[id]});
    copy_kinds_.emplace(copy_directions[id], id);
  }
  for (int64_t id = 0; id < std::ssize(memory_kinds); ++id)
    database.insert(memory_labels, {id, memory_kinds[id]});
}

void NsightCatalog::start_rank(const Trace& trace) {
  trace_ = &trace;
  rank_ = {};
}

int64_t NsightCatalog::text(std::string_view text) {
  if (const auto known = texts_.find(text); known != texts_.end()) return known->second;
  const int64_t id = std::ssize(texts_);
  database_.insert(strings, {id, printable(text)});  // Python's sqlite3 refuses all but UTF-8
  return texts_.emplace(text, id).first->second;
}

int64_t NsightCatalog::name(NameId name) {
  return cached(rank_.names, name, [&] { return text(trace_->names[name]); });
}

int64_t NsightCatalog::short_name(NameId kernel) {
  return cached(rank_.short_names, kernel,
                [&] { return text(spell_kernel(trace_->names[kernel], KernelSpelling::base)); });
}

int64_t NsightCatalog::global_pid(uint32_t process) {
  return cached(rank_.pids, process, [&] {
    const Process& own = trace_->processes[process];
    const int64_t pid = pids_.take(own.pid);
    const int64_t id = global_id_base | pid << thread_bits;
    database_.insert(processes, {id, pid, printable(trace_->program)});
    database_.insert(process_places,
                     {id, trace_->rank, printable(trace_->names[own.host]), own.pid});
    return id;
  });
}

int64_t NsightCatalog::global_tid(uint32_t thread) {
  return cached(rank_.tids, thread, [&] {
    const Thread& own = trace_->threads[thread];
    UniqueIds& tids = rank_.tids_by_process.try_emplace(own.process, first_spare_tid).first->second;
    // The main thread is known by having its process's id, which may have been replaced.
    const int64_t process = global_pid(own.process);
    const bool is_main = own.tid == trace_->pid(own);
    const int64_t id =
        process | tids.take(is_main ? process >> thread_bits & nsight::id_mask : own.tid);
    database_.insert(threads, {name(own.name), own.priority, id});
    database_.insert(ranks, {id, trace_->rank});
    return id;
  });
}

int64_t NsightCatalog::device(uint32_t device) {
  if (device == 0) return no_value;
  const Device& own = trace_->devices[device];
  return cached(rank_.devices, own.physical, [&] {
    const int64_t id = device_ids_.take(own.physical);
    database_.insert(gpus,
                     {id, printable(trace_->names[own.name]), printable(trace_->names[own.pci])});
    return id;
  });
}

int64_t NsightCatalog::device_numbered(int64_t number) {
  const auto known = std::ranges::find(trace_->devices, number, &Device::number);
  return known == trace_->devices.end() ? no_value : device(known - trace_->devices.begin());
}

int64_t NsightCatalog::domain(NameId domain) {
  return cached(domains_, trace_->names[domain], [&] { return std::ssize(domains_); });
}

// Maps and migrations, which CUDA lacks, get kinds of their own.
int64_t NsightCatalog::copy_kind(uint32_t direction, NameId name) {
  if (direction != 0) return direction;
  const std::string label = copy_label(trace_->names[name]);
  return cached(copy_kinds_, label, [&] {
    const int64_t id = first_own_copy_kind + std::ssize(copy_kinds_) - std::ssize(copy_directions);
    database_.insert(copy_kinds, {id, printable(label)});
    return id;
  });
}

int64_t NsightCatalog::memory_kind(NameId label) {
  const auto* known = std::ranges::find(memory_kinds, trace_->names[label]);
  return known == memory_kinds.end() ? no_value : known - memory_kinds.begin();
}

}  // namespace accelkit
