// The JSON that plot.js and timeline.js draw.
#include <fmt/format.h>

#include <array>
#include <cmath>
#include <utility>

#include "base/statistics.h"
#include "base/text.h"
#include "render/html/markup.h"

namespace accelkit::html {
namespace {

// Only a '<' can end a script element, or change how it is read.
std::string script_string(std::string_view text) {
  return join(split(json_string(printable(text)), '<'), "\\u003c");
}

template <class Items, class Spell>
std::string array_of(const Items& items, Spell spell) {
  std::string text;
  for (const auto& item : items) text.append(text.empty() ? "" : ",").append(spell(item));
  return '[' + text + ']';
}

std::string figure_of(std::string_view classes, const std::string& json) {
  return fmt::format(
      R"(<figure class="{}"><noscript>This picture needs JavaScript.</noscript><script type="application/json">{}</script></figure>)"
      "\n",
      classes, json);
}

std::string axis_json(const Plot::Axis& axis) {
  const bool is_time = axis.unit == Unit::duration || axis.unit == Unit::timestamp;
  return fmt::format(R"({{"title":{},"unit":"{}","categories":{}}})", script_string(axis.title),
                     is_time                    ? "time"
                     : axis.unit == Unit::bytes ? "bytes"
                                                : "number",
                     array_of(axis.categories, script_string));
}

std::string series_json(const Plot::Series& series) {
  constexpr std::array styles{"dots", "line", "steps"};
  return fmt::format(
      R"({{"name":{},"style":"{}","tone":"{}","points":{}}})", script_string(series.name),
      styles[static_cast<size_t>(series.style)], series.tone ? tone_name(*series.tone) : "",
      array_of(series.points, [](const Plot::Point& point) {
        return fmt::format("[{},{},{}]", point.x, point.y, script_string(point.label));
      }));
}

// Four numbers a span: the gap before it, its length, its name and tone, and its events and how
// many hundredths of it they fill. The last is 0 for a single event.
std::string lane_json(const TimeLanes::Lane& lane) {
  int64_t time = 0;
  const auto span_json = [&](const TimeLanes::Span& span) {
    const int64_t length = span.end - span.start;
    const int64_t filled =
        std::llround(percent(static_cast<double>(span.busy), static_cast<double>(length)));
    return fmt::format("{},{},{},{}", span.start - std::exchange(time, span.end), length,
                       int64_t{span.name} * 8 + static_cast<int>(span.tone),
                       span.events == 1 ? 0 : span.events * 101 + filled);
  };
  return fmt::format(R"({{"group":{},"label":{},"spans":{}}})", script_string(lane.group),
                     script_string(lane.label), array_of(lane.spans, span_json));
}

}  // namespace

std::string markup(const Plot& plot) {
  return figure_of(
      plot.is_small ? "plot small" : "plot",
      fmt::format(R"({{"title":{},"x":{},"y":{},"series":{}}})", script_string(plot.title),
                  axis_json(plot.x), axis_json(plot.y), array_of(plot.series, series_json)));
}

std::string markup(const TimeLanes& timeline) {
  return figure_of(
      "timeline",
      fmt::format(R"({{"start":{},"end":{},"names":{},"lanes":{}}})", timeline.start, timeline.end,
                  array_of(timeline.names, script_string), array_of(timeline.lanes, lane_json)));
}

}  // namespace accelkit::html
