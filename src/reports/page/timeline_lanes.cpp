#include "reports/page/timeline_lanes.h"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "base/parallel.h"
#include "base/text.h"
#include "base/units.h"
#include "model/interval_set.h"
#include "model/labels.h"

namespace accelkit {
namespace {

constexpr size_t most_ranks = 1024;
constexpr size_t most_detailed_ranks = 16;  // beyond, a rank's streams and threads are not apart
constexpr size_t most_tracks = 16;          // of each sort, in a rank
constexpr size_t longest_name = 300;
constexpr size_t name_bytes_for_span = 5;

enum class Sort : uint8_t { work, device_communication, ranges, calls };

// Events that overlap go to further rows, which is also how ranges nest.
size_t most_rows(Sort sort) {
  return sort == Sort::ranges ? 6 : 3;
}

struct Placed {
  int64_t start;
  int64_t end;
  NameId name;
  Tone tone;
  uint8_t row = 0;
};

struct TrackKey {
  Sort sort;
  uint32_t process = 0;
  uint32_t owner = 0;  // a device or a thread
  int64_t stream = no_value;

  auto operator<=>(const TrackKey&) const = default;
};

struct Track {
  Sort sort;
  std::string label;
  std::vector<Placed> events;
  size_t rows = 1;  // at most
};

Tone tone_of(const Trace& trace, Kind kind, RowIndex row) {
  switch (kind) {
    case Kind::kernel:
      return trace[kind][Ref::exchange][row] == static_cast<uint32_t>(Exchange::other)
                 ? Tone::compute
                 : Tone::communication;
    case Kind::graph:
      return Tone::compute;
    case Kind::communication:
      return Tone::communication;
    case Kind::call:
      return Tone::call;
    case Kind::range:
      return Tone::range;
    default:
      return Tone::transfer;
  }
}

TrackKey key_of(const Trace& trace, Kind kind, RowIndex row, bool is_detailed) {
  const Events& events = trace[kind];
  if (std::ranges::count(device_work, kind) == 0) {
    const Sort sort = kind == Kind::range ? Sort::ranges : Sort::calls;
    if (!is_detailed) return {sort};
    return {sort, trace.thread(kind, row).process, events[Ref::thread][row]};
  }
  if (is_detailed)
    return {Sort::work, events[Ref::process][row], events[Ref::device][row],
            events[Value::stream][row]};
  return {tone_of(trace, kind, row) == Tone::communication ? Sort::device_communication
                                                           : Sort::work};
}

std::string numbered(std::string_view noun, int64_t number) {
  return number == no_value ? std::string(noun) : fmt::format("{} {}", noun, number);
}

std::string label_of(const Trace& trace, const TrackKey& key) {
  if (key.sort != Sort::work) {
    const Thread& thread = trace.threads[key.owner];
    return fmt::format(
        "{} of {}", key.sort == Sort::ranges ? "Ranges" : "Calls",
        thread.name != 0 ? trace.names[thread.name] : numbered("thread", thread.tid));
  }
  std::string label = numbered("Device", trace.devices[key.owner].number);
  if (key.stream != no_value) label += numbered(", stream", key.stream);
  if (trace.processes.size() > 2) label += numbered(", process", trace.processes[key.process].pid);
  return label;
}

// The smallest tracks of a sort that has too many become one.
void fold_small_tracks(Sort sort, std::vector<Track>& tracks) {
  const auto own = std::ranges::equal_range(tracks, sort, {}, &Track::sort);
  if (own.size() <= most_tracks) return;
  std::ranges::stable_sort(own, std::greater(),
                           [](const Track& track) { return track.events.size(); });
  Track& rest = own[most_tracks - 1];
  rest.label = fmt::format("{} more {}", own.size() - most_tracks + 1,
                           sort == Sort::work ? "streams" : "threads");
  for (const Track& track : own.next(most_tracks))
    rest.events.insert(rest.events.end(), track.events.begin(), track.events.end());
  tracks.erase(own.begin() + most_tracks, own.end());
}

std::vector<Track> tracks_of(const Trace& trace, bool is_detailed) {
  std::vector<Kind> kinds{Kind::kernel, Kind::copy, Kind::fill, Kind::graph, Kind::communication};
  if (is_detailed) kinds.push_back(Kind::call);
  if (is_detailed || trace[Kind::kernel].empty()) kinds.push_back(Kind::range);
  std::map<TrackKey, std::vector<Placed>> found;
  for (const Kind kind : kinds) {
    const Events& events = trace[kind];
    for (RowIndex row = 0; row < events.size(); ++row) {
      found[key_of(trace, kind, row, is_detailed)].push_back(
          {events.start(row), std::max(events.start(row), events.end(row)), events[Ref::name][row],
           tone_of(trace, kind, row)});
    }
  }
  constexpr std::array plain_labels{"Devices", "Their communication", "Ranges",
                                    "Communication calls"};
  std::vector<Track> tracks;
  tracks.reserve(found.size());
  for (auto& [key, events] : found) {
    tracks.push_back(
        {key.sort, is_detailed ? label_of(trace, key) : plain_labels[static_cast<size_t>(key.sort)],
         std::move(events), is_detailed ? most_rows(key.sort) : 1});
  }
  for (const Sort sort : {Sort::work, Sort::ranges, Sort::calls}) fold_small_tracks(sort, tracks);
  return tracks;
}

// Each event takes the first row that is free, or else crowds into the last.
void assign_rows(Track& track) {
  const auto outer_first = [](const Placed& event) { return std::pair(event.start, -event.end); };
  if (!std::ranges::is_sorted(track.events, {}, outer_first))
    std::ranges::stable_sort(track.events, {}, outer_first);
  std::vector<int64_t> ends;
  for (Placed& event : track.events) {
    while (event.row + 1U < track.rows && event.row < ends.size() && ends[event.row] > event.start)
      ++event.row;
    if (event.row == ends.size()) ends.push_back(event.end);
    ends[event.row] = std::max(ends[event.row], event.end);
  }
}

using Rows = std::vector<std::vector<TimeLanes::Span>>;

// Joins events that overlap, or that together last less than `grain`. Each new span takes one from
// `room`, and it gives up when there is none.
std::optional<Rows> merge(const Track& track, int64_t grain, size_t& room) {
  Rows rows;
  std::vector<int64_t> longest(track.rows);  // in each row's last span
  for (const Placed& event : track.events) {
    if (event.row == rows.size()) rows.emplace_back();
    std::vector<TimeLanes::Span>& spans = rows[event.row];
    if (spans.empty() ||
        (event.start >= spans.back().end && event.end - spans.back().start >= grain)) {
      if (!spans.empty() && room-- == 0) return std::nullopt;
      spans.push_back({event.start, event.start, 0, 0});
      longest[event.row] = -1;
    }
    TimeLanes::Span& span = spans.back();
    span.busy += std::max<int64_t>(0, event.end - std::max(event.start, span.end));
    span.end = std::max(span.end, event.end);
    ++span.events;
    if (event.end - event.start > longest[event.row]) {
      longest[event.row] = event.end - event.start;
      span.name = event.name;
      span.tone = event.tone;
    }
  }
  return rows;
}

// With about the finest grain that leaves few enough spans. A grain that is far too fine fails
// early.
std::pair<std::vector<Rows>, int64_t> merge_to_fit(const std::vector<Track>& tracks,
                                                   size_t most_spans) {
  for (int64_t grain = 0;; grain += std::max<int64_t>(grain / 2, 100)) {
    std::vector<Rows> merged;
    size_t room = most_spans;
    for (const Track& track : tracks) {
      std::optional<Rows> rows = merge(track, grain, room);
      if (!rows) break;
      merged.push_back(*std::move(rows));
    }
    if (merged.size() == tracks.size()) return {std::move(merged), grain};
  }
}

}  // namespace

void TimelineLanes::add_needs(Needs& needs) {
  needs.add(device_work,
            {Value::start, Value::duration, Value::stream, Ref::name, Ref::process, Ref::device});
  needs.add(Kind::kernel, {Ref::exchange});
  needs.add(std::array{Kind::call, Kind::communication, Kind::range},
            {Value::start, Value::duration, Ref::name, Ref::thread});
}

TimelineLanes::TimelineLanes(size_t ranks, size_t most_spans)
    : ranks_(ranks),
      spans_for_rank_(most_spans / std::clamp<size_t>(ranks, 1, most_ranks)),
      name_bytes_left_(most_spans * name_bytes_for_span) {}

uint32_t TimelineLanes::name_index(const std::string& name) {
  const size_t known = names_.size();
  if (name_bytes_left_ == 0) return names_.intern("(one of too many names to hold)");
  const NameId id = names_.intern(clipped(printable(name), longest_name));
  if (id == known) name_bytes_left_ -= std::min(name_bytes_left_, names_[id].size() + 3);
  return id;
}

void TimelineLanes::add(const Trace& trace) {
  if (trace.is_instrumented || ++ranks_seen_ > most_ranks) return;
  std::vector<Track> tracks = tracks_of(trace, ranks_ <= most_detailed_ranks);
  parallel_for(tracks.size(), [&](size_t track, size_t /*worker*/) { assign_rows(tracks[track]); });
  auto [merged, grain] = merge_to_fit(tracks, spans_for_rank_);
  coarsest_grain_ = std::max(coarsest_grain_, grain);

  std::vector<uint32_t> indexes(trace.names.size());
  for (size_t i = 0; i < tracks.size(); ++i) {
    for (std::vector<TimeLanes::Span>& spans : merged[i]) {
      for (TimeLanes::Span& span : spans) {
        uint32_t& index = indexes[span.name];
        if (index == 0) index = name_index(trace.names[span.name]);
        span.name = index;
      }
      const Interval whole = overlap({spans.front().start, spans.back().end}, trace.chosen);
      shown_ = hull(shown_.value_or(whole), whole);
      lanes_.push_back({ranks_ > 1 ? numbered("Rank", trace.rank) : "",
                        std::exchange(tracks[i].label, ""), std::move(spans)});
    }
  }
}

void TimelineLanes::finish(Page& page) && {
  if (!shown_) return;
  TimeLanes picture{shown_->start, shown_->end, {}, std::move(lanes_)};
  for (NameId id = 0; id < names_.size(); ++id) picture.names.push_back(names_[id]);
  page.emplace_back(SectionTitle{"Timeline"});
  page.emplace_back(std::move(picture));
  if (coarsest_grain_ > 0) {
    page.emplace_back(Caption{fmt::format(
        "To keep the page small, events within {} of each other are merged, and drawn as high as "
        "they are busy. "
        "For each event, zoom in, and make the page again with the --filter-time that is shown.",
        readable_time(static_cast<double>(coarsest_grain_)))});
  }
  if (ranks_seen_ > most_ranks)
    page.emplace_back(
        Caption{fmt::format("These are the first {} of {} ranks.", most_ranks, ranks_seen_)});
}

}  // namespace accelkit
