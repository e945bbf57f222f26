#include "reports/message_waits.h"

#include "analysis/collectives.h"
#include "model/interval_set.h"

namespace accelkit {

void MessageWaits::add_needs(Needs& needs) {
  needs.add(Kind::communication, {Value::start, Value::duration, Ref::name, Ref::exchange});
}

void MessageWaits::add(const Trace& trace, Interval steady) {
  const Events& calls = trace[Kind::communication];
  Times times;
  IntervalSet all;
  IntervalSet collectives;
  for (RowIndex row = 0; row < calls.size(); ++row) {
    const Interval time = overlap({calls.start(row), calls.end(row)}, steady);
    if (time.length() == 0 || !holds_host(trace, row)) continue;
    all.add(time);
    if (needs_all_ranks(trace, row)) {
      collectives.add(time);
    } else {
      times.longest = std::max(times.longest, time.length());
    }
  }
  if (all.intervals().empty()) return;
  times.in_all_calls = OverlapIndex(std::move(all)).length();
  times.in_messages = times.in_all_calls - OverlapIndex(std::move(collectives)).length();
  times.longest = std::min(times.longest, times.in_messages);
  by_rank_[trace.rank] = times;
  if (latest_ == no_value || times.in_all_calls < by_rank_[latest_].in_all_calls)
    latest_ = trace.rank;
}

int64_t MessageWaits::waited(int64_t rank) const {
  const auto own = by_rank_.find(rank);
  if (own == by_rank_.end()) return 0;
  return std::max<int64_t>(own->second.in_messages - by_rank_.at(latest_).in_messages, 0);
}

int64_t MessageWaits::average_wait() const {
  if (by_rank_.size() < 2) return 0;
  double total = 0;
  for (const auto& [rank, times] : by_rank_) total += static_cast<double>(waited(rank));
  return static_cast<int64_t>(total / static_cast<double>(by_rank_.size() - 1));
}

}  // namespace accelkit
