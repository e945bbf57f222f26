// With a device, the rules on its idle time name the DataLoader. This is for a job without one.
#include "analysis/operator_names.h"
#include "model/interval_set.h"
#include "reports/findings/host_lines.h"
#include "reports/findings/loader_advice.h"
#include "reports/findings/wording.h"
#include "reports/replay/stretches.h"

namespace accelkit {
namespace {

replay::Change without_waits_for_batches(const replay::Graph& graph) {
  const Names& names = graph.trace().names;
  std::vector<double> factors;
  for (NameId name = 0; name < names.size(); ++name)
    factors.push_back(fetches_a_batch(names[name]) ? 0 : 1);
  replay::Change change;
  add_stretches(graph.trace(), Kind::range, Ref::name, factors, change);
  return change;
}

std::vector<Finding> check(const Rank& rank) {
  if (!rank.timeline->devices.empty()) return {};
  const Interval window = rank.timeline->steady.window;
  NameCache<bool> is_loader(rank.trace.names, fetches_a_batch);
  RunningUnion waits;  // One loader may draw from another.
  OccasionSample occasions;
  int64_t batches = 0;
  for_each_slice(rank.trace, Needs().add(Kind::range, {Value::start, Value::duration, Ref::name}),
                 [&](const Slice& slice) {
                   const Events& ranges = slice[Kind::range];
                   for (const RowIndex row : slice.rows(Kind::range)) {
                     const Interval time = overlap(ranges.time(row), window);
                     if (time.length() <= 0 || !is_loader(ranges[Ref::name][row])) continue;
                     if (const Interval part = waits.add(time); part.length() > 0)
                       occasions.add(part, static_cast<double>(part.length()));
                     ++batches;
                   }
                 });
  if (!rank.timeline->matters(waits.length())) return {};
  const StackCosts lines = loader_lines(rank.trace, occasions.occasions(), waits.length());
  return {{waits.length(), "the DataLoader" + at_lines(rank.trace, lines, waits.length()),
           fmt::format("The loop waited for {}.", how_many(rank, batches, "batch", "batches")),
           loader_advice(rank, lines), "the DataLoader", no_value, without_waits_for_batches,
           std::nullopt, "every batch is ready in time"}};
}

}  // namespace

const Rule slow_input_rule{
    .name = "slow-input", .title = "Slow data loading", .least_share = 0.2, .check_rank = check};

}  // namespace accelkit
