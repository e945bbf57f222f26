#include "engine/filter.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "model/memory.h"
#include "analysis/ranges.h"
#include "model/sorted_rows.h"

namespace accelkit {
namespace {

bool is_on_a_thread(Kind kind) {
  return kind == Kind::call || kind == Kind::os_call || kind == Kind::range ||
         kind == Kind::communication || kind == Kind::overhead;
}

bool has_name(const Trace& trace, RowIndex range, std::string_view wanted) {
  const std::string& text = trace.name(Kind::range, range);
  const std::string& domain = trace.names[trace[Kind::range][Ref::domain][range]];
  if (wanted.size() == domain.size() + 1 + text.size() && wanted == range_label(trace, range))
    return true;
  if (!wanted.starts_with(text)) return false;
  wanted.remove_prefix(text.size());
  return domain.empty() ? wanted.empty() : wanted.starts_with('@') && wanted.substr(1) == domain;
}

RowIndex find_range(const Trace& trace, const RangeInstance& wanted) {
  const Events& ranges = trace[Kind::range];
  Column<RowIndex> instances;
  for (RowIndex row = 0; row < ranges.size(); ++row) {
    if (has_name(trace, row, wanted.name)) instances.push_back(row);
  }
  if (instances.empty()) {
    throw Error(
        "no range is named '{}'; `-r ranges` lists them. Write NAME or NAME@DOMAIN, and add /0 to "
        "a name that itself ends in a slash and digits",
        wanted.name);
  }
  if (wanted.index >= instances.size()) {
    throw Error("the range '{}' has no instance {}; they are numbered 0 to {}", wanted.name,
                wanted.index, instances.size() - 1);
  }
  sort_rows(instances, [&](RowIndex row) { return ranges.start(row); });
  return instances[wanted.index];
}

void keep_window(Trace& trace, Interval window, const Thread* owner) {
  const bool whole_process = owner != nullptr && owner->tid == trace.pid(*owner);
  for (size_t i = 0; i < kind_count; ++i) {
    const auto kind = static_cast<Kind>(i);
    Events& events = trace[kind];
    const auto is_owned = [&](RowIndex row) {
      if (!is_on_a_thread(kind)) return events[Ref::process][row] == owner->process;
      const Thread& thread = trace.thread(kind, row);
      return whole_process ? thread.process == owner->process : &thread == owner;
    };
    events.keep_rows([&](RowIndex row) {
      return events.start(row) < window.end && events.end(row) >= window.start &&
             (owner == nullptr || is_owned(row));
    });
  }
  trace.chosen = window;
  if (trace.memory) {
    trace.memory->keep(window, owner != nullptr ? std::optional(owner->process) : std::nullopt);
  }
  if (trace.recording) {
    const auto [start, end] = *trace.recording;
    if (window.start >= end) {
      trace.warnings.push_back(fmt::format("The filter starts after the recording's end, at {}.",
                                           readable_time(static_cast<double>(end))));
    }
    trace.recording = {std::clamp(window.start, start, end), std::clamp(window.end, start, end)};
  }
}

}  // namespace

void Filter::add_needs(Needs& needs) const {
  if (!is_set()) return;
  if (range) needs.add(Kind::range, range_fields());
  for (size_t i = 0; i < kind_count; ++i) {
    const auto kind = static_cast<Kind>(i);
    if (needs[kind].empty()) continue;
    needs.add(kind, {Value::start, Value::duration});
    if (range) needs.add(kind, {is_on_a_thread(kind) ? Ref::thread : Ref::process});
  }
}

Interval parse_window(std::string_view text) {
  const std::vector<std::string> ends = split(text, '/');
  if (ends.size() != 2 || text == "/") {
    throw UsageError("'{}' is not a time window; write START/END, like 1s/2.5s, 500ms/ or /3s",
                     text);
  }
  const Interval window{ends[0].empty() ? all_time.start : parse_nanoseconds(ends[0]),
                        ends[1].empty() ? all_time.end : parse_nanoseconds(ends[1])};
  if (window.start > window.end) throw UsageError("the window '{}' ends before it starts", text);
  return window;
}

RangeInstance parse_range_instance(std::string_view text) {
  if (const size_t slash = text.rfind('/'); slash != std::string_view::npos) {
    size_t index = 0;
    const auto [stop, error] = std::from_chars(text.begin() + slash + 1, text.end(), index);
    if (error == std::errc{} && stop == text.end()) {
      return {std::string(text.substr(0, slash)), index};
    }
  }
  return {std::string(text), 0};
}

void apply_filter(const Filter& filter, Trace& trace) {
  if (filter.range) {
    const RowIndex range = find_range(trace, *filter.range);
    const Events& ranges = trace[Kind::range];
    keep_window(trace, {ranges.start(range), ranges.end(range)}, &trace.thread(Kind::range, range));
  } else if (filter.window) {
    keep_window(trace, *filter.window, nullptr);
  }
}

}  // namespace accelkit
