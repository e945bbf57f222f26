#include "readers/events/omissions.h"

#include <fmt/core.h>

#include "base/text.h"
#include "base/units.h"

namespace accelkit {

void Omissions::count_untimed(Kind kind) {
  ++untimed_;
  if (is_device_work(kind)) ++untimed_work_;
}

void Omissions::count_unknown(std::string_view type, int64_t duration) {
  constexpr size_t most_types = 4;
  constexpr size_t longest_type = 40;
  ++unknown_;
  unknown_time_ += static_cast<double>(std::max<int64_t>(duration, 0));
  if (has_more_types_) return;
  std::string text = fmt::format("'{}'", printable(type.substr(0, longest_type)));
  has_more_types_ = unknown_types_.size() == most_types && !unknown_types_.contains(text);
  if (!has_more_types_) unknown_types_.insert(std::move(text));
}

void Omissions::tell(TraceInfo& trace) const {
  if (untimed_ > 0) {
    trace.warnings.push_back(
        fmt::format("Left out, for lack of a time or for ending before the start: {}.",
                    counted(untimed_, "event", "events")));
  }
  // CUPTI fails to time an odd kernel in many healthy recordings, which no gate should refuse.
  constexpr int64_t harmless_one_in = 100;
  trace.has_losses |= untimed_work_ * harmless_one_in > timed_work_;
  if (unknown_ == 0) return;
  trace.warnings.push_back(
      fmt::format("Left out, since accelkit does not know their type: {} that took {} ({}{}).",
                  counted(unknown_, "device event", "device events"), readable_time(unknown_time_),
                  join({unknown_types_.begin(), unknown_types_.end()}, ", "),
                  has_more_types_ ? " and more" : ""));
}

}  // namespace accelkit
