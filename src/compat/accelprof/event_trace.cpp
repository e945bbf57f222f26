#include "analysis/memory_history.h"
#include "compat/accelprof/result_file.h"
#include "compat/accelprof/results.h"

namespace accelkit::accelprof {

std::filesystem::path write_event_trace(const Trace& trace, const Place& place) {
  ResultFile allocations(place.folder / "memory_gpu.txt");
  ResultFile tensors(place.folder / "tensor_gpu.txt");
  for (const MemoryEvent& event : memory_history(trace)) {
    if (event.device != host_device)
      (event.is_tensor ? tensors : allocations).print("{}\n", event.live_in_all);
  }
  tensors.finish();
  return allocations.finish();
}

// A tensor's event repeats the allocations' line, so that both can be plotted on one axis.
std::filesystem::path write_event_trace_by_device(const Trace& trace, const Place& place) {
  std::map<std::string, ResultFile> files;
  const auto file = [&](std::string_view kind, int64_t device) -> ResultFile& {
    const std::string name =
        fmt::format("{}_gpu_{}.txt", kind, device == no_value ? "unknown" : std::to_string(device));
    return files.try_emplace(name, place.folder / name).first->second;
  };
  std::map<int64_t, int64_t> allocated;
  for (const MemoryEvent& event : memory_history(trace)) {
    if (event.device == host_device) continue;
    if (event.is_tensor) {
      file("tensor", event.device).print("{}\n", event.live_on_device);
    } else {
      allocated[event.device] = event.live_on_device;
    }
    file("memory", event.device).print("{}\n", allocated[event.device]);
  }
  for (auto& [name, one] : files) one.finish();
  return place.folder / "memory_gpu_*.txt";
}

}  // namespace accelkit::accelprof
