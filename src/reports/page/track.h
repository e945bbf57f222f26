// One stream's or thread's events, as spans that a page can draw.
#pragma once

#include <span>

#include "base/page.h"
#include "model/names.h"

namespace accelkit {

// Events that overlap go to further rows, which is also how ranges nest. Events that together last
// less than the grain become one span, so a track stays small however many events it gets.
class Track {
 public:
  explicit Track(size_t most_rows) : most_rows_(most_rows) {}

  // Events come in order of start, and the longest first of those that start together.
  void add(int64_t start, int64_t end, NameId name, Tone tone, int64_t grain) {
    // Nearly all events of a large trace only lengthen the last span of the first row.
    if (Merged* last = rows_.empty() ? nullptr : &rows_[0].back();
        last != nullptr && start >= last->span.end && end - last->span.start < grain &&
        end - start <= last->longest) {
      last->span.busy += end - start;
      last->span.end = end;
      ++last->span.events;
      ++events_;
      return;
    }
    place({{start, end, end - start, 1, name, tone}, end - start}, grain);
  }

  // Merges the spans by a coarser grain.
  void coarsen(int64_t grain);

  // Lays the spans of several tracks out as one.
  static Track joined(std::span<const Track* const> tracks, int64_t grain);

  [[nodiscard]] int64_t events() const { return events_; }

  // The spans besides the first of each row, which no grain can save.
  [[nodiscard]] size_t further_spans() const { return further_spans_; }

  [[nodiscard]] std::vector<std::vector<TimeLanes::Span>> rows() const;

 private:
  struct Merged {
    TimeLanes::Span span;
    int64_t longest;  // The length of the event that gives the span its name.
  };

  void place(const Merged& next, int64_t grain);
  static bool absorb(Merged& last, const Merged& next, int64_t grain);

  size_t most_rows_;
  std::vector<std::vector<Merged>> rows_;
  int64_t events_ = 0;
  size_t further_spans_ = 0;
};

}  // namespace accelkit
