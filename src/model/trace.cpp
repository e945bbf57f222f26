#include "model/trace.h"

#include "model/interval_set.h"

namespace accelkit {

int64_t recorded_length(const TraceInfo& trace, Interval interval) {
  int64_t length = interval.length();
  for (const Interval pause : trace.pauses) length -= overlap_length(pause, interval);
  return length;
}

}  // namespace accelkit
