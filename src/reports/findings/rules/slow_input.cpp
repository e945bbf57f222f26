// With a device, the rules on its idle time name the DataLoader. This is for a job without one.
#include "reports/findings/wording.h"
#include "model/interval_set.h"

namespace accelkit {
namespace {

std::vector<Finding> check(const Rank& rank) {
  if (!rank.timeline->devices.empty()) return {};
  const Events& ranges = rank.trace[Kind::range];
  const Interval window = rank.timeline->steady.window;
  IntervalSet waits;  // one loader may draw from another
  int64_t batches = 0;
  for (RowIndex row = 0; row < ranges.size(); ++row) {
    const Interval time = overlap({ranges.start(row), ranges.end(row)}, window);
    if (time.length() <= 0 ||
        !rank.trace.name(Kind::range, row).starts_with("enumerate(DataLoader)"))
      continue;
    waits.add(time);
    ++batches;
  }
  return {{OverlapIndex(std::move(waits)).length(), "the DataLoader",
           fmt::format("The loop waited for {}.", how_many(rank, batches, "batch", "batches")),
           "Give the DataLoader more workers (num_workers), and cores for them."}};
}

}  // namespace

const Rule slow_input_rule{.name = "slow-input", .least_share = 0.2, .check_rank = check};

}  // namespace accelkit
