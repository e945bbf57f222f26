#include "reports/message_waits.h"

#include "analysis/collectives.h"
#include "model/interval_set.h"
#include "model/slices.h"

namespace accelkit {

void MessageWaits::add_needs(Needs& needs) {
  needs.add(Kind::communication, {Value::start, Value::duration, Ref::name, Ref::exchange});
}

MessageWaits::Times MessageWaits::measure(const StoredTrace& trace, Interval steady) {
  Needs needs;
  add_needs(needs);
  int64_t longest = 0;
  RunningUnion all;
  RunningUnion collectives;
  for_each_slice(trace, needs, [&](const Slice& slice) {
    for (const RowIndex row : slice.rows(Kind::communication)) {
      const Interval time = overlap(slice[Kind::communication].time(row), steady);
      if (time.length() == 0 || !holds_host(slice, row)) continue;
      all.add(time);
      if (needs_all_ranks(slice, row)) {
        collectives.add(time);
      } else {
        longest = std::max(longest, time.length());
      }
    }
  });
  const int64_t in_messages = all.length() - collectives.length();
  return {in_messages, std::min(longest, in_messages), all.length()};
}

void MessageWaits::add(int64_t rank, const Times& times) {
  if (times.in_all_calls == 0) return;
  by_rank_[rank] = times;
  if (latest_ == no_value || times.in_all_calls < by_rank_[latest_].in_all_calls) latest_ = rank;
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
