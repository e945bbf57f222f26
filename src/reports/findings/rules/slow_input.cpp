// With a device, the rules on its idle time name the DataLoader. This is for a job without one.
#include "model/interval_set.h"
#include "reports/findings/wording.h"

namespace accelkit {
namespace {

std::vector<Finding> check(const Rank& rank) {
  if (!rank.timeline->devices.empty()) return {};
  const Interval window = rank.timeline->steady.window;
  NameCache<bool> is_loader(rank.trace.names, [](const std::string& name) {
    return name.starts_with("enumerate(DataLoader)");
  });
  RunningUnion waits;  // One loader may draw from another.
  int64_t batches = 0;
  for_each_slice(rank.trace, Needs().add(Kind::range, {Value::start, Value::duration, Ref::name}),
                 [&](const Slice& slice) {
                   const Events& ranges = slice[Kind::range];
                   for (const RowIndex row : slice.rows(Kind::range)) {
                     const Interval time = overlap(ranges.time(row), window);
                     if (time.length() <= 0 || !is_loader(ranges[Ref::name][row])) continue;
                     waits.add(time);
                     ++batches;
                   }
                 });
  return {{waits.length(), "the DataLoader",
           fmt::format("The loop waited for {}.", how_many(rank, batches, "batch", "batches")),
           "Give the DataLoader more workers (num_workers), and cores for them."}};
}

}  // namespace

const Rule slow_input_rule{.name = "slow-input", .least_share = 0.2, .check_rank = check};

}  // namespace accelkit
