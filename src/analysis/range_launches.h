#pragma once

#include "model/stored_trace.h"

namespace accelkit {

enum class Ownership {
  same_thread,   // A range owns the work whose call lies wholly inside it, on its own thread.
  with_backward  // A range around backward() also owns what autograd's threads launch meanwhile.
};

// The reports that nsys also has keep its definition on its files, so that the two agree.
inline Ownership ownership_in_reports(const Trace& trace) {
  return trace.is_from_nsys ? Ownership::same_thread : Ownership::with_backward;
}

// The work that each range owns. Calls on a thread follow one another, so what a range owns is one
// stretch of a sorted list, and the join needs no more room however deeply ranges nest.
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

  // The first `distinct` entries hold each launch once, by thread and then by the call's start. The
  // rest repeat, for each caller of backward(), its launches merged with those of autograd.
  std::vector<Launch> launches;
  size_t distinct = 0;
  std::vector<Owner> owners;  // The ranges that own any work, by `first` and then outermost first.
};

// `ranges` comes from ranges_by_thread(). Work whose call was not recorded is left out.
RangeLaunches join_ranges_to_launches(const Trace& trace, std::span<const RowIndex> ranges,
                                      std::span<const Kind> work, Ownership ownership);

// Renames each kernel "range/kernel", after the latest-started range that owns it. It loads
// the rank's launches and ranges whole.
void prefix_kernels_with_ranges(StoredTrace& stored);

}  // namespace accelkit
