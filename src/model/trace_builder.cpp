#include "model/trace_builder.h"

namespace accelkit {

uint32_t TraceBuilder::intern_process(const Key& key, const Process& description) {
  return index_for(key, processes_, trace.processes, [&] { return description; });
}

uint32_t TraceBuilder::intern_device(const Key& key, const Device& description) {
  return index_for(key, devices_, trace.devices, [&] { return description; });
}

uint32_t TraceBuilder::intern_thread(uint32_t process, int64_t tid) {
  return index_for({process, tid}, threads_, trace.threads,
                   [&] { return Thread{.process = process, .tid = tid}; });
}

}  // namespace accelkit
