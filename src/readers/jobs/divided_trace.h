#pragma once

#include <map>
#include <mutex>

#include "model/job.h"

namespace accelkit {

// Names a process in every reading of a file. Its index depends on the columns that are read.
struct ProcessKey {
  std::string host;
  int64_t pid = no_value;

  auto operator<=>(const ProcessKey&) const = default;
};

ProcessKey key_of(const TraceInfo& trace, size_t process);

// Reads a file once, and hands out its processes' events in parts. The parts are asked for in
// turn, and each is released as it is handed out, so the file is never held twice.
class DividedTrace {
 public:
  // Processes that are not listed belong to part 0.
  DividedTrace(RankReader read_whole, std::map<ProcessKey, size_t> parts, size_t part_count)
      : read_whole_(std::move(read_whole)), parts_(std::move(parts)), part_count_(part_count) {}

  StoredTrace read(size_t part, const Needs& needs);

 private:
  using AllEvents = std::array<EventStore, kind_count>;

  void read_and_divide(const Needs& needs);

  RankReader read_whole_;
  std::map<ProcessKey, size_t> parts_;
  size_t part_count_;

  std::mutex mutex_;
  Needs needs_;
  TraceInfo whole_;
  std::map<size_t, AllEvents> unread_;  // by part, with indexes into the lists of whole_
};

}  // namespace accelkit
