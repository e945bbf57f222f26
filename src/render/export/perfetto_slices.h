#pragma once

#include <array>
#include <utility>
#include <vector>

#include "model/trace.h"
#include "render/export/perfetto_packets.h"

namespace accelkit::perfetto {

// What the viewer shows of each event: its name, its details, and arrows from launches to work.
class Slices {
 public:
  // The trace must outlive this.
  Slices(const Trace& trace, Sequence& sequence);

  [[nodiscard]] Slice of(Kind kind, RowIndex row) const;

 private:
  struct Work {
    uint64_t first_flow = 0;
    Column<RowIndex> calls;
  };

  const Trace& trace_;
  std::array<Work, kind_count> work_;
  std::vector<std::pair<RowIndex, uint64_t>> flows_by_call_;
};

}  // namespace accelkit::perfetto
