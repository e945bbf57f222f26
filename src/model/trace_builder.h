#pragma once

#include <array>
#include <map>

#include "model/stored_trace.h"

namespace accelkit {

// Fills one rank's StoredTrace, for the reader of any format. It gives each name, process, thread
// and device one entry in the trace's lists, in order of first sight, and returns its index.
class TraceBuilder {
 public:
  // What tells a source's processes, or its devices, apart. Texts are given as their NameIds, and
  // the parts that a source does not need stay 0.
  using Key = std::array<int64_t, 4>;

  explicit TraceBuilder(const Needs& needs) : trace(needs) {}

  [[nodiscard]] bool wants(Kind kind) const { return !trace[kind].fields().empty(); }
  void add(Kind kind, const Event& event) { trace[kind].append(event); }

  NameId name(std::string_view text) { return trace.names.intern(text); }
  // The description is used only if the key is new.
  uint32_t intern_process(const Key& key, const Process& description);
  uint32_t intern_device(const Key& key, const Device& description);
  uint32_t intern_thread(uint32_t process, int64_t tid);

  StoredTrace trace;

 protected:
  // Returns the index of each device so far, for a reader that describes them at the end.
  [[nodiscard]] const std::map<Key, uint32_t>& device_indexes() const { return devices_; }

 private:
  std::map<Key, uint32_t> processes_;
  std::map<Key, uint32_t> devices_;
  std::map<std::pair<uint32_t, int64_t>, uint32_t> threads_;
};

}  // namespace accelkit
