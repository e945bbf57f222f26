#pragma once

#include "trace/trace.h"

namespace accelkit {

// A range owns the work whose launching call lies wholly inside it, on its thread. Calls on a
// thread follow one another, so what a range owns is one stretch of a sorted list: the join takes
// one sweep and no more room than its inputs, however deep ranges nest.
struct RangeLaunches {
  struct Launch {
    RowIndex call;
    RowIndex row;  // of the work
    Kind kind;
  };
  struct Owner {
    RowIndex range;
    uint32_t first;  // owns launches[first] to launches[last - 1]
    uint32_t last;
  };

  static void add_needs(Needs& needs, std::span<const Kind> work);

  std::vector<Launch> launches;  // by thread, then by the call's start
  std::vector<Owner> owners;     // ranges that own any work, in the order given
};

// `ranges` comes from ranges_by_thread(). Work whose call was not recorded is left out.
RangeLaunches join_ranges_to_launches(const Trace& trace, std::span<const RowIndex> ranges,
                                      std::span<const Kind> work);

// Renames each kernel "range/kernel", after the latest-started range that owns it.
void prefix_kernels_with_ranges(Trace& trace);

}  // namespace accelkit
