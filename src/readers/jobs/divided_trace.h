#pragma once

#include <map>

#include "model/trace.h"

namespace accelkit {

// Names a process in every reading of a file. Its index depends on the columns that are read.
struct ProcessKey {
  std::string host;
  int64_t pid = no_value;

  auto operator<=>(const ProcessKey&) const = default;
};

ProcessKey key_of(const Trace& trace, size_t process);

// The index of the process that an event belongs to. The events have its thread or its process.
uint32_t process_of(const Trace& trace, Kind kind, RowIndex row);

// Reads a file once, and hands out its processes' events in parts. The parts are asked for in
// turn, and each is released as it is handed out, so the file is never held twice.
class DividedTrace {
 public:
  // Processes that are not listed belong to part 0.
  DividedTrace(RankReader read_whole, std::map<ProcessKey, size_t> parts, size_t part_count)
      : read_whole_(std::move(read_whole)), parts_(std::move(parts)), part_count_(part_count) {}

  Trace read(size_t part, const Needs& needs);

 private:
  using AllEvents = std::array<Events, kind_count>;

  void read_and_divide(const Needs& needs);

  RankReader read_whole_;
  std::map<ProcessKey, size_t> parts_;
  size_t part_count_;

  Needs needs_;
  Trace whole_;                         // without its events
  std::map<size_t, AllEvents> unread_;  // by part, with indexes into the lists of whole_
};

}  // namespace accelkit
