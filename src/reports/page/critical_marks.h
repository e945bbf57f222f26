#pragma once

#include "base/page.h"
#include "engine/input.h"
#include "replay/critical_path.h"

namespace accelkit {

struct LaneOwner {
  size_t rank;      // counted in the order of the merges
  uint32_t thread;  // 0 unless the lane shows one thread
};

// Finds the spans of a timeline that lie on the critical path. The replay is bounded, so in a long
// run it covers only the start of the steady state.
class CriticalMarks {
 public:
  static void add_needs(Needs& needs) { replay::Graph::add_needs(needs); }

  explicit CriticalMarks(const Job& job);

  // Any thread may call this.
  [[nodiscard]] Input::Merge scan(const StoredTrace& trace, const SteadyState& steady);

  // Returns a sentence on the time that the path covers, or nothing if there is no path.
  std::string mark(std::span<TimeLanes::Lane> lanes, std::span<const LaneOwner> owners);

 private:
  replay::Limits limits_;
  bool shares_clock_;
  std::vector<replay::LinkedRank> ranks_;
};

}  // namespace accelkit
