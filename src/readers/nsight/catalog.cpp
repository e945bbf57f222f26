#include "readers/nsight/catalog.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "trace/labels.h"

namespace accelkit::nsight {
namespace {

using sqlite::ResultRow;

// Exports older than 2022.4 list no labels.
std::string label_of(int64_t id, const std::map<int64_t, std::string>& listed,
                     std::span<const std::string_view> known) {
  if (const auto label = listed.find(id); label != listed.end()) return label->second;
  if (id == no_value) return "Unknown";
  if (id >= 0 && id < std::ssize(known)) return std::string(known[id]);
  return fmt::format("kind {}", id);
}

// CUPTI appends the CUDA release that fixed a signature: cudaMalloc_v3020. The "_v2" of
// cuMemAlloc_v2 is part of its name.
std::string_view without_release_suffix(std::string_view name) {
  const size_t last_letter = name.find_last_not_of("0123456789");
  const bool has_suffix = last_letter != std::string_view::npos && name.size() - last_letter > 4 &&
                          name.substr(0, last_letter + 1).ends_with("_v");
  return has_suffix ? name.substr(0, last_letter - 1) : name;
}

}  // namespace

Catalog::Catalog(const sqlite::Database& database, Trace& trace)
    : database_(database),
      trace_(trace),
      tables_(database.tables()),
      copy_kinds_(read_labels("ENUM_CUDA_MEMCPY_OPER", "id", "label")),
      memory_kinds_(read_labels("ENUM_CUDA_MEM_KIND", "id", "label")),
      device_names_(read_labels("TARGET_INFO_GPU", "id", "name")) {
  device_names_.merge(read_labels("TARGET_INFO_CUDA_GPU", "deviceId", "name"));
  read("StringIds", {"id", "value"},
       [&](ResultRow row) { strings_.emplace(row.number(0), row.text(1)); });
  read("ThreadNames", {"globalTid", "nameId", "priority"},
       [&](ResultRow row) { thread_names_[row.number(0)] = {row.number(1), row.number(2)}; });
  read_device_numbering();
}

void Catalog::read(const std::string& table, const std::vector<std::string>& columns,
                   const std::function<void(ResultRow)>& visit) const {
  if (!has_table(table)) return;
  const std::set<std::string> present = database_.columns(table);
  if (std::ranges::all_of(columns, [&](const auto& name) { return present.contains(name); })) {
    database_.query(fmt::format("SELECT {} FROM {}", join(columns, ", "), table), visit);
  }
}

Catalog::Labels Catalog::read_labels(const std::string& table, const std::string& id,
                                     const std::string& label) const {
  Labels labels;
  read(table, {id, label}, [&](ResultRow row) { labels.emplace(row.number(0), row.text(1)); });
  return labels;
}

// Under CUDA_VISIBLE_DEVICES, every process may call a different GPU "device 0".
void Catalog::read_device_numbering() {
  std::set<std::pair<int64_t, int64_t>> pairings;
  std::set<int64_t> numbers;
  std::set<int64_t> gpus;
  read("TARGET_INFO_CUDA_DEVICE", {"pid", "cudaId", "gpuId"}, [&](ResultRow row) {
    if (row.number(2) == no_value) return;
    gpu_ids_[{row.number(0), row.number(1)}] = row.number(2);
    pairings.emplace(row.number(1), row.number(2));
    numbers.insert(row.number(1));
    gpus.insert(row.number(2));
  });
  processes_number_devices_alike_ =
      pairings.size() == numbers.size() && pairings.size() == gpus.size();
}

std::optional<Interval> Catalog::recording() const {
  std::optional<Interval> recording;
  read("ANALYSIS_DETAILS", {"duration"}, [&](ResultRow row) {
    if (row.number(0) > 0 && row.number(0) < max_time) recording = {0, row.number(0)};
  });
  return recording;
}

std::string_view Catalog::string(int64_t id) const {
  const auto entry = strings_.find(id);
  return entry == strings_.end() ? std::string_view() : entry->second;
}

NameId Catalog::name(int64_t string_id) {
  return text(string(string_id));
}

NameId Catalog::call_name(int64_t string_id) {
  return text(without_release_suffix(string(string_id)));
}

NameId Catalog::copy_name(int64_t copy_kind) {
  return text(fmt::format("[CUDA memcpy {}]", label_of(copy_kind, copy_kinds_, copy_directions)));
}

NameId Catalog::memory_kind(int64_t kind) {
  return kind == no_value ? 0 : text(label_of(kind, memory_kinds_, memory_kinds));
}

uint32_t Catalog::process(int64_t global_id) {
  if (global_id == no_value) return 0;
  const int64_t key = global_id >> thread_bits;
  return index_for(key, processes_, trace_.processes, [&] { return Process{key & id_mask}; });
}

uint32_t Catalog::thread(int64_t global_tid) {
  if (global_tid == no_value) return 0;
  return index_for(global_tid, threads_, trace_.threads, [&] {
    Thread thread{.process = process(global_tid), .tid = global_tid & id_mask};
    if (const auto named = thread_names_.find(global_tid); named != thread_names_.end()) {
      thread.name = name(named->second.first);
      thread.priority = named->second.second;
    }
    return thread;
  });
}

uint32_t Catalog::device(int64_t key) {
  if (key == no_value) return 0;
  return index_for(key, devices_, trace_.devices, [&] {
    const int64_t number = key & id_mask;
    const auto mapped = gpu_ids_.find({(key >> thread_bits) & id_mask, number});
    const int64_t gpu = mapped == gpu_ids_.end() ? number : mapped->second;
    return Device{.number = number,
                  .physical = processes_number_devices_alike_ ? number : gpu,
                  .name = text(device_names_[gpu])};
  });
}

}  // namespace accelkit::nsight
