#include "analysis/projection.h"

#include <algorithm>

namespace accelkit {
namespace {

// A segment tree: the hull of any stretch of launches' work in logarithmic time.
class WorkHulls {
 public:
  WorkHulls(const Trace& trace, std::span<const RangeLaunches::Launch> launches)
      : leaves_(launches.size()), nodes_(2 * leaves_) {
    for (size_t i = 0; i < leaves_; ++i) {
      const Events& work = trace[launches[i].kind];
      nodes_[leaves_ + i] = {work.start(launches[i].row), work.end(launches[i].row)};
    }
    for (size_t i = leaves_; i-- > 1;) nodes_[i] = hull(nodes_[2 * i], nodes_[2 * i + 1]);
  }

  [[nodiscard]] Interval of(size_t first, size_t last) const {
    Interval result = nodes_[leaves_ + first];
    for (first += leaves_, last += leaves_; first < last; first /= 2, last /= 2) {
      if (first % 2 == 1) result = hull(result, nodes_[first++]);
      if (last % 2 == 1) result = hull(result, nodes_[--last]);
    }
    return result;
  }

 private:
  size_t leaves_;
  std::vector<Interval> nodes_;
};

}  // namespace

void Projection::add_needs(Needs& needs) {
  RangeLaunches::add_needs(needs, device_work);
  needs.add(device_work, {Value::start, Value::duration});
}

Projection project_ranges(const Trace& trace, Ownership ownership) {
  const Column<RowIndex> ranges = ranges_by_thread(trace);
  const auto [launches, distinct, owners] =
      join_ranges_to_launches(trace, ranges, device_work, ownership);
  const WorkHulls hulls(trace, launches);

  Column<uint32_t> calls_before(launches.size() + 1, 0);
  for (size_t i = 0; i < launches.size(); ++i) {
    const bool is_new_call = i == 0 || launches[i].call != launches[i - 1].call;
    calls_before[i + 1] = calls_before[i] + (is_new_call ? 1 : 0);
  }

  Projection projection{
      {}, nest_ranges(trace, ranges), Column<uint32_t>(trace[Kind::range].size(), 0)};
  projection.ranges.reserve(owners.size());
  for (const auto [range, first, last] : owners) {
    projection.ranges.push_back(
        {range, hulls.of(first, last), calls_before[last] - calls_before[first]});
    const RowIndex parent = projection.tree.parent[range];
    if (parent != no_row) ++projection.children[parent];
  }
  return projection;
}

}  // namespace accelkit
