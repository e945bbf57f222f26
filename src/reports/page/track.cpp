#include "reports/page/track.h"

#include <algorithm>
#include <utility>

namespace accelkit {

// Each event takes the first row that is free, or else crowds into the last.
void Track::place(const Merged& next, int64_t grain) {
  size_t row = 0;
  while (row + 1 < most_rows_ && row < rows_.size() && rows_[row].back().span.end > next.span.start)
    ++row;
  if (row == rows_.size()) rows_.emplace_back();
  append(rows_[row], next, grain);
  events_ += next.span.events;
}

void Track::append(std::vector<Merged>& row, const Merged& next, int64_t grain) {
  if (row.empty() ||
      (next.span.start >= row.back().span.end && next.span.end - row.back().span.start >= grain)) {
    further_spans_ += row.empty() ? 0 : 1;
    row.push_back(next);
    return;
  }
  auto& [span, longest] = row.back();
  span.busy += std::clamp<int64_t>(next.span.end - span.end, 0, next.span.busy);
  span.end = std::max(span.end, next.span.end);
  span.events += next.span.events;
  if (next.longest <= longest) return;
  longest = next.longest;
  span.name = next.span.name;
  span.tone = next.span.tone;
}

void Track::coarsen(int64_t grain) {
  further_spans_ = 0;
  for (std::vector<Merged>& row : rows_) {
    for (const Merged& span : std::exchange(row, {})) append(row, span, grain);
  }
}

Track Track::joined(std::span<const Track* const> tracks, int64_t grain) {
  std::vector<Merged> all;
  for (const Track* track : tracks) {
    for (const std::vector<Merged>& row : track->rows_)
      all.insert(all.end(), row.begin(), row.end());
  }
  std::ranges::stable_sort(
      all, {}, [](const Merged& one) { return std::pair(one.span.start, -one.span.end); });
  Track whole(tracks[0]->most_rows_);
  for (const Merged& span : all) whole.place(span, grain);
  return whole;
}

std::vector<std::vector<TimeLanes::Span>> Track::rows() const {
  std::vector<std::vector<TimeLanes::Span>> rows(rows_.size());
  for (size_t i = 0; i < rows.size(); ++i)
    std::ranges::transform(rows_[i], std::back_inserter(rows[i]), &Merged::span);
  return rows;
}

}  // namespace accelkit
