#include "reports/page/timeline_lanes.h"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "model/interval_set.h"
#include "model/labels.h"
#include "model/slices.h"
#include "reports/page/track.h"

namespace accelkit {
namespace {

constexpr size_t most_ranks = 1024;
constexpr size_t most_detailed_ranks = 16;  // beyond, a rank's streams and threads are not apart
constexpr size_t most_tracks = 16;          // of each sort, in a rank
constexpr size_t longest_name = 300;
constexpr size_t name_bytes_for_span = 5;

enum class Sort : uint8_t { work, device_communication, ranges, calls };

size_t most_rows(Sort sort) {
  return sort == Sort::ranges ? 6 : 3;
}

struct Placed {
  int64_t start;
  int64_t end;
  NameId name;
  Tone tone;
};

struct TrackKey {
  Sort sort;
  uint32_t process = 0;
  uint32_t owner = 0;  // a device or a thread
  int64_t stream = no_value;

  auto operator<=>(const TrackKey&) const = default;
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
  if (kind == Kind::range || kind == Kind::call || kind == Kind::communication) {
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

std::string label_of(const TraceInfo& trace, const TrackKey& key) {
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

using EventsByTrack = std::map<TrackKey, std::vector<Placed>>;

// Each track's events are in order of start, and the longest first.
EventsByTrack events_by_track(const Slice& slice, bool is_detailed) {
  EventsByTrack found;
  const auto add = [&, last = found.end()](Kind kind, RowIndex row) mutable {
    const TrackKey key = key_of(slice, kind, row, is_detailed);
    if (last == found.end() || last->first != key) last = found.try_emplace(key).first;
    const Events& events = slice[kind];
    last->second.push_back({events.start(row), std::max(events.start(row), events.end(row)),
                            events[Ref::name][row], tone_of(slice, kind, row)});
  };
  for_each_by_start(slice, device_work, add);
  for_each_by_start(slice, std::array{Kind::communication, Kind::call}, add);
  for_each_by_start(slice, std::array{Kind::range}, add);
  const auto outer_first = [](const Placed& event) { return std::pair(event.start, -event.end); };
  for (auto& [key, events] : found) {
    if (!std::ranges::is_sorted(events, {}, outer_first))
      std::ranges::stable_sort(events, {}, outer_first);
  }
  return found;
}

// A rank's tracks, at about the finest grain that leaves few enough spans.
class Tracks {
 public:
  explicit Tracks(bool is_detailed) : is_detailed_(is_detailed) {}

  void add(const EventsByTrack& events_by_track) {
    for (const auto& [key, events] : events_by_track) {
      Track& track = tracks_.try_emplace(key, is_detailed_ ? most_rows(key.sort) : 1).first->second;
      for (const auto& [start, end, name, tone] : events) track.add(start, end, name, tone, grain_);
    }
  }

  // Grows the grain by a factor at a time, until the spans fit.
  void fit(size_t most_spans, double factor) {
    constexpr int64_t least_step = 100;
    while (spans() > most_spans) {
      grain_ +=
          std::max(static_cast<int64_t>(static_cast<double>(grain_) * (factor - 1)), least_step);
      for (auto& [key, track] : tracks_) track.coarsen(grain_);
    }
  }

  [[nodiscard]] size_t spans() const {
    size_t count = 0;
    for (const auto& [key, track] : tracks_) count += track.further_spans();
    return count;
  }

  // The smallest tracks of a sort that has too many become one.
  void fold_small_tracks(Sort sort) {
    std::vector<std::pair<TrackKey, const Track*>> own;
    for (const auto& [key, track] : tracks_) {
      if (key.sort == sort) own.emplace_back(key, &track);
    }
    if (own.size() <= most_tracks) return;
    std::ranges::stable_sort(own, std::greater(),
                             [](const auto& entry) { return entry.second->events(); });
    own.erase(own.begin(), own.begin() + most_tracks - 1);
    std::vector<const Track*> small;
    std::ranges::transform(own, std::back_inserter(small),
                           [](const auto& entry) { return entry.second; });
    Track rest = Track::joined(small, grain_);
    for (const auto& [key, track] : own) tracks_.erase(key);
    tracks_.emplace(TrackKey{sort, folded, static_cast<uint32_t>(own.size())}, std::move(rest));
  }

  [[nodiscard]] TimelineLanes::RankLanes lanes(const TraceInfo& trace) const {
    TimelineLanes::RankLanes rank{.grain = grain_};
    for (const auto& [key, track] : tracks_) {
      std::string label = label_for(trace, key);
      for (std::vector<TimeLanes::Span>& spans : track.rows())
        rank.lanes.push_back({"", std::exchange(label, ""), std::move(spans)});
    }
    return rank;
  }

 private:
  // The process of a track that stands for several. Its owner is their number.
  static constexpr uint32_t folded = UINT32_MAX;

  [[nodiscard]] std::string label_for(const TraceInfo& trace, const TrackKey& key) const {
    constexpr std::array plain_labels{"Devices", "Their communication", "Ranges",
                                      "Communication calls"};
    if (key.process == folded)
      return fmt::format("{} more {}", key.owner, key.sort == Sort::work ? "streams" : "threads");
    return is_detailed_ ? label_of(trace, key) : plain_labels[static_cast<size_t>(key.sort)];
  }

  bool is_detailed_;
  std::map<TrackKey, Track> tracks_;
  int64_t grain_ = 0;
};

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

TimelineLanes::RankLanes TimelineLanes::scan(const StoredTrace& trace) const {
  if (trace.is_instrumented) return {};
  const bool is_detailed = ranks_ <= most_detailed_ranks;
  Needs needs;
  add_needs(needs);
  if (!is_detailed) needs.fields[static_cast<size_t>(Kind::call)] = {};
  if (!is_detailed && !trace[Kind::kernel].empty())
    needs.fields[static_cast<size_t>(Kind::range)] = {};

  // Coarsening touches every span, so during the scan it goes in large steps, and with room to
  // spare.
  Tracks tracks(is_detailed);
  scan_slices(trace, needs, [&](const Slice& slice, Turn& turn) {
    const EventsByTrack events = events_by_track(slice, is_detailed);
    turn.wait();
    tracks.fit(3 * spans_for_rank_ / 2, 2);
    tracks.add(events);
  });
  for (const Sort sort : {Sort::work, Sort::ranges, Sort::calls}) tracks.fold_small_tracks(sort);
  tracks.fit(spans_for_rank_, 1.5);
  return tracks.lanes(trace);
}

void TimelineLanes::merge(RankLanes rank, const TraceInfo& trace) {
  if (trace.is_instrumented || ++ranks_seen_ > most_ranks) return;
  coarsest_grain_ = std::max(coarsest_grain_, rank.grain);
  std::vector<uint32_t> indexes(trace.names.size());
  for (TimeLanes::Lane& lane : rank.lanes) {
    for (TimeLanes::Span& span : lane.spans) {
      uint32_t& index = indexes[span.name];
      if (index == 0) index = name_index(trace.names[span.name]);
      span.name = index;
    }
    const Interval whole = overlap({lane.spans.front().start, lane.spans.back().end}, trace.chosen);
    shown_ = hull(shown_.value_or(whole), whole);
    if (ranks_ > 1) lane.group = numbered("Rank", trace.rank);
    lanes_.push_back(std::move(lane));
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
