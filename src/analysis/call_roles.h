// What a call does, by the names that CUDA, HIP, OpenCL, Level Zero, SYCL and AscendCL give theirs.
#pragma once

#include "model/trace.h"

namespace accelkit {

enum class CallRole : uint8_t {
  other,
  queue_wait,  // for all the work of a stream or device
  event_wait,
  blocking_transfer,
  async_transfer,
  queued_transfer,  // an argument, which only a capture records, says whether it blocks
  allocation,       // or release; not from a stream's pool
  loading,          // or compiling
  launch            // of a kernel or graph
};

// The role of each name in a trace, worked out on first use. For one thread.
class CallRoles {
 public:
  explicit CallRoles(const Trace& trace) : trace_(trace), roles_(trace.names.size()) {}

  CallRole of(RowIndex call);

  // Whether the host waited in `call` for that copy or fill, by its own choice. Needs its times
  // and, of a copy, Value::is_async.
  bool blocks(RowIndex call, Kind kind, RowIndex transfer);

 private:
  const Trace& trace_;
  std::vector<std::optional<CallRole>> roles_;
};

// Of CUDA's driver API, as against its runtime API.
bool is_driver_call(std::string_view name);

// Whether a copy reads or writes pageable host memory. Needs both ends' memory.
bool is_pageable(const Trace& trace, RowIndex copy);

// Whether a fill sets pinned or managed memory, which makes the host wait. Needs its memory.
bool sets_host_visible_memory(const Trace& trace, RowIndex fill);

}  // namespace accelkit
