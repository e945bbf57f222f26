#pragma once

#include "analysis/activity_sweep.h"
#include "analysis/devices.h"
#include "model/slices.h"

namespace accelkit {

// A kernel, copy, fill or graph, with the call that launched it. It holds all that a sweep needs to
// remember, so it may outlive its slice.
struct DeviceCommand {
  int64_t start;
  int64_t end;      // not before the start
  Interval launch;  // The call's time, or the command's own start if its call is not known.
  int64_t bytes;    // of a copy, if its size was read
  uint32_t id;      // its Ref::id
  uint32_t call;    // The Ref::id of the call, or no_row.
  uint32_t thread;  // of the call
  uint32_t device;  // an index into the trace's devices
  NameId name;      // A graph has one only if its name was read.
  RowIndex row;     // in its slice
  Kind kind;
  WorkSort sort;
  uint8_t direction;  // of a copy, if that was read

  [[nodiscard]] Interval time() const { return {start, end}; }
  [[nodiscard]] bool is_transfer() const { return accelkit::is_transfer(kind); }
};

// The calls that launched a slice's device work, context included.
class SliceLaunches {
 public:
  explicit SliceLaunches(const Slice& slice);

  // Returns the row of the call, or no_row.
  [[nodiscard]] RowIndex call_of(Kind work, RowIndex row) const {
    return calls_[static_cast<size_t>(work)][row];
  }

 private:
  std::array<Column<RowIndex>, device_work.size()> calls_;
};

void add_command_needs(Needs& needs);

// The slice's own commands, in order of start.
std::vector<DeviceCommand> commands_of(const Slice& slice, const SliceLaunches& launches);

// Visits all of a rank's commands in order of start, a slice at a time.
void for_each_command(const StoredTrace& trace,
                      const std::function<void(std::span<const DeviceCommand>)>& visit);

}  // namespace accelkit
