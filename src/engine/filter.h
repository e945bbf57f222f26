#pragma once

#include <optional>
#include <string>

#include "model/stored_trace.h"

namespace accelkit {

// One instance of a named range, counted from 0 in order of start.
struct RangeInstance {
  std::string name;  // "text", or "text@domain" outside the default domain
  size_t index = 0;
};

// The part of a run to report on. A range takes precedence over a window.
struct Filter {
  std::optional<Interval> window;
  std::optional<RangeInstance> range;

  [[nodiscard]] bool is_set() const { return window || range; }
  void add_needs(Needs& needs) const;
};

// "START/END", with either left out; "NAME[@DOMAIN][/INDEX]". They throw UsageError.
Interval parse_window(std::string_view text);
RangeInstance parse_range_instance(std::string_view text);

// Keeps, unclipped, the events that overlap the filter's time, and narrows Trace::recording and
// Trace::chosen. A range keeps only its own process and, unless it is on the main thread, only its
// own thread's calls and ranges. Throws Error if there is no such range.
void apply_filter(const Filter& filter, StoredTrace& trace);

}  // namespace accelkit
