#pragma once

#include <map>

#include "model/trace.h"

namespace accelkit {

// A kernel, copy, fill or graph, with the call that launched it.
struct DeviceCommand {
  int64_t start;
  int64_t end;  // not before the start
  RowIndex row;
  RowIndex call;  // or no_row
  Kind kind;

  [[nodiscard]] Interval time() const { return {start, end}; }
  [[nodiscard]] bool is_transfer() const { return kind == Kind::copy || kind == Kind::fill; }
};

// The commands of a device or a stream, by start. Never empty.
using Lane = Column<DeviceCommand>;
using Lanes = std::map<int64_t, Lane>;

void add_command_needs(Needs& needs);

// By Device::physical.
Lanes commands_by_device(const Trace& trace);

// Needs Value::stream.
Lanes split_by_stream(const Trace& trace, const Lane& device);

// When the host began to launch it, or its own start if that is not known.
inline int64_t launch_time(const Trace& trace, const DeviceCommand& command) {
  return command.call == no_row ? command.start : trace[Kind::call].start(command.call);
}

// From the first start to the last end.
Interval span_of(const Lane& lane);

}  // namespace accelkit
