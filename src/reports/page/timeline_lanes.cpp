#include "reports/page/timeline_lanes.h"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "analysis/launches.h"
#include "model/interval_set.h"
#include "model/schema.h"
#include "model/slices.h"
#include "reports/page/shown_names.h"

namespace accelkit {
namespace {

constexpr size_t most_ranks = 1024;
constexpr size_t most_detailed_ranks = 16;  // beyond, a rank's streams and threads are not apart
constexpr size_t most_tracks = 16;          // of each sort, in a rank
constexpr size_t subject_bytes_for_span = 8;

enum class Sort : uint8_t { work, device_communication, lines, ranges, calls };

size_t most_rows(Sort sort) {
  return sort == Sort::ranges ? 12 : 3;
}

struct TrackKey {
  Sort sort;
  uint32_t process = 0;
  uint32_t owner = 0;  // a device or a thread
  int64_t stream = no_value;

  auto operator<=>(const TrackKey&) const = default;
};

TrackKey key_of(const Trace& trace, Kind kind, RowIndex row, bool is_detailed) {
  const Events& events = trace[kind];
  if (is_on_a_thread(kind)) {
    const Sort sort = kind == Kind::range    ? Sort::ranges
                      : kind == Kind::sample ? Sort::lines
                                             : Sort::calls;
    if (!is_detailed) return {sort};
    return {sort, trace.thread(kind, row).process, events[Ref::thread][row]};
  }
  if (is_detailed)
    return {Sort::work, events[Ref::process][row], events[Ref::device][row],
            events[Value::stream][row]};
  return {sort_of_work(trace, kind, row) == WorkSort::communication ? Sort::device_communication
                                                                    : Sort::work};
}

std::string numbered(std::string_view noun, int64_t number) {
  return number == no_value ? std::string(noun) : fmt::format("{} {}", noun, number);
}

std::string label_of(const TraceInfo& trace, const TrackKey& key) {
  if (key.sort != Sort::work) {
    const char* noun = key.sort == Sort::ranges  ? "Ranges"
                       : key.sort == Sort::lines ? "Lines"
                                                 : "Calls";
    return thread_lane_label(trace, noun, key.owner);
  }
  std::string label = numbered("Device", trace.devices[key.owner].number);
  if (key.stream != no_value) label += numbered(", stream", key.stream);
  if (trace.processes.size() > 2) label += numbered(", process", trace.processes[key.process].pid);
  return label;
}

// A slice's events. Those of a track are in order of start, and the longest first.
struct SliceEvents {
  std::map<TrackKey, std::vector<TimeLanes::Span>> by_track;
  EventKeys keys;  // which the subjects index
};

// Neighbouring samples of one line are drawn as one. Returns false if the next is not such.
bool extend_last(std::vector<TimeLanes::Span>& samples, const TimeLanes::Span& next) {
  if (samples.empty() || samples.back().subject != next.subject || samples.back().end != next.start)
    return false;
  samples.back().end = next.end;
  samples.back().busy += next.busy;
  return true;
}

// Only the samples of `sampled_threads` are shown, since most other threads just wait.
SliceEvents events_of(const Slice& slice, bool is_detailed,
                      const std::vector<bool>& sampled_threads) {
  SliceEvents found;
  std::optional<SliceLaunches> launches;
  if (is_detailed) launches.emplace(slice);
  const auto add = [&, last = found.by_track.end()](Kind kind, RowIndex row) mutable {
    const TrackKey key = key_of(slice, kind, row, is_detailed);
    if (kind == Kind::sample && !sampled_threads[key.owner]) return;
    if (last == found.by_track.end() || last->first != key)
      last = found.by_track.try_emplace(key).first;
    const RowIndex call =
        launches && key.sort == Sort::work ? launches->call_of(kind, row) : no_row;
    const Interval time = work_time(slice[kind], row);
    const TimeLanes::Span span{time.start,
                               time.end,
                               time.length(),
                               1,
                               found.keys.index_of(event_key(slice, kind, row, call)),
                               call == no_row ? 0 : time.start - slice[Kind::call].start(call)};
    if (kind != Kind::sample || !extend_last(last->second, span)) last->second.push_back(span);
  };
  for_each_by_start(slice, device_work, add);
  for_each_by_start(slice, std::array{Kind::communication, Kind::call}, add);
  for_each_by_start(slice, std::array{Kind::range}, add);
  for_each_by_start(slice, std::array{Kind::sample}, add);
  const auto outer_first = [](const TimeLanes::Span& span) {
    return std::pair(span.start, -span.end);
  };
  for (auto& [key, events] : found.by_track) {
    if (!std::ranges::is_sorted(events, {}, outer_first))
      std::ranges::stable_sort(events, {}, outer_first);
  }
  return found;
}

Needs needs_of_lanes(bool is_detailed) {
  Needs needs;
  needs.add(device_work,
            {Value::start, Value::duration, Value::stream, Ref::name, Ref::process, Ref::device});
  needs.add(Kind::kernel, {Ref::exchange});
  needs.add(std::array{Kind::communication, Kind::range},
            {Value::start, Value::duration, Ref::name, Ref::thread});
  if (!is_detailed) return needs;
  needs.add(Kind::call, {Value::start, Value::duration, Ref::name, Ref::thread});
  needs.add(Kind::sample, {Value::start, Value::duration, Ref::stack, Ref::thread});
  LaunchIndex::add_needs(needs, device_work);
  add_event_key_needs(needs);
  return needs;
}

// A rank's tracks, at about the finest grain that leaves few enough spans.
class Tracks {
 public:
  Tracks(bool is_detailed, std::vector<Interval> detailed_times)
      : is_detailed_(is_detailed), grain_{.detailed = std::move(detailed_times)} {}

  void add(const SliceEvents& events) {
    constexpr size_t most_keys = 200'000;
    std::vector<uint32_t> subjects;
    for (const EventKey& key : events.keys.keys())
      subjects.push_back(keys_.index_of(keys_.keys().size() < most_keys ? key : plain_key(key)));
    for (const auto& [key, spans] : events.by_track) {
      Track& track = tracks_.try_emplace(key, is_detailed_ ? most_rows(key.sort) : 1).first->second;
      for (TimeLanes::Span span : spans) {
        span.subject = subjects[span.subject];
        track.add(span, grain_);
      }
    }
  }

  // Grows the grain by a factor at a time, until the spans fit. The detailed times may have two
  // thirds of them, unless even a grain of a day leaves no room for that.
  void fit(size_t most_spans, double factor) {
    constexpr int64_t least_step = 100;
    constexpr int64_t day = int64_t{86'400} * 1'000'000'000;
    while (spans() > most_spans) {
      size_t detailed = 0;
      for (const auto& [key, track] : tracks_) detailed += track.detailed_spans(grain_);
      const bool limits_detail = 3 * detailed > 2 * most_spans || grain_.coarse > day;
      int64_t& grain = limits_detail ? grain_.fine : grain_.coarse;
      grain +=
          std::max(static_cast<int64_t>(static_cast<double>(grain) * (factor - 1)), least_step);
      grain_.coarse = std::max(grain_.coarse, grain_.fine);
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
    TimelineLanes::RankLanes rank{.keys = {keys_.keys().begin(), keys_.keys().end()},
                                  .grain = grain_};
    for (const auto& [key, track] : tracks_) {
      std::string label = label_for(trace, key);
      for (std::vector<TimeLanes::Span>& spans : track.rows()) {
        rank.lanes.push_back(
            {"", std::exchange(label, ""), std::move(spans), key.sort < Sort::lines});
        rank.threads.push_back(key.sort < Sort::lines || key.process == folded ? 0 : key.owner);
      }
    }
    return rank;
  }

 private:
  // The process of a track that stands for several. Its owner is their number.
  static constexpr uint32_t folded = UINT32_MAX;

  [[nodiscard]] std::string label_for(const TraceInfo& trace, const TrackKey& key) const {
    constexpr std::array plain_labels{"Devices", "Their communication", "Lines", "Ranges",
                                      "Communication calls"};
    if (key.process == folded)
      return fmt::format("{} more {}", key.owner, key.sort == Sort::work ? "streams" : "threads");
    return is_detailed_ ? label_of(trace, key) : plain_labels[static_cast<size_t>(key.sort)];
  }

  bool is_detailed_;
  std::map<TrackKey, Track> tracks_;
  Grain grain_;
  EventKeys keys_;
};

}  // namespace

void TimelineLanes::add_needs(Needs& needs) const {
  needs.add(needs_of_lanes(is_detailed()));
  if (is_detailed()) CriticalMarks::add_needs(needs);
}

TimelineLanes::TimelineLanes(const Input& input, size_t most_spans)
    : ranks_(input.job.ranks.size()),
      spans_for_rank_(most_spans / std::clamp<size_t>(ranks_, 1, most_ranks)),
      subjects_(most_spans * subject_bytes_for_span, input.naming.is_default()),
      critical_(input.job) {}

bool TimelineLanes::is_detailed() const {
  return ranks_ <= most_detailed_ranks;
}

Input::Merge TimelineLanes::scan(const StoredTrace& trace, const Timeline& timeline) {
  Needs needs = needs_of_lanes(is_detailed());
  if (!is_detailed() && !trace[Kind::kernel].empty())
    needs.fields[static_cast<size_t>(Kind::range)] = {};
  StepMarks marks = step_marks(trace, timeline);
  const std::vector<bool> sampled_threads =
      is_detailed() && !trace[Kind::sample].empty() ? timeline.main_threads() : std::vector<bool>();

  // Coarsening touches every span, so during the scan it goes in large steps, and with room to
  // spare.
  Tracks tracks(is_detailed(), is_detailed() ? marks.detailed : std::vector<Interval>());
  scan_slices(trace, needs, [&](const Slice& slice, Turn& turn) {
    const SliceEvents events = events_of(slice, is_detailed(), sampled_threads);
    turn.wait();
    tracks.fit(3 * spans_for_rank_ / 2, 2);
    tracks.add(events);
  });
  for (const Sort sort : {Sort::work, Sort::ranges, Sort::calls}) tracks.fold_small_tracks(sort);
  tracks.fit(spans_for_rank_, 1.5);
  return [this, &trace, lanes = tracks.lanes(trace), marks = std::move(marks),
          merge_path = is_detailed() ? critical_.scan(trace, timeline.steady) : nullptr]() mutable {
    if (merge_path) merge_path();
    if (ranks_seen_ == 0) marks_ = std::move(marks);
    merge(std::move(lanes), trace);
  };
}

void TimelineLanes::merge(RankLanes rank, const TraceInfo& trace) {
  if (++ranks_seen_ > most_ranks) return;
  coarsest_.coarse = std::max(coarsest_.coarse, rank.grain.coarse);
  coarsest_.fine = std::max(coarsest_.fine, rank.grain.fine);
  // A lane of ranges may have very many names, so the device's lanes, which come first, are served
  // first.
  std::vector<std::optional<uint32_t>> subjects(rank.keys.size());
  for (size_t i = 0; i < rank.lanes.size(); ++i) {
    TimeLanes::Lane& lane = rank.lanes[i];
    for (TimeLanes::Span& span : lane.spans) {
      std::optional<uint32_t>& subject = subjects[span.subject];
      if (!subject) subject = subjects_.add(trace, rank.keys[span.subject]);
      span.subject = *subject;
    }
    const Interval whole = overlap({lane.spans.front().start, lane.spans.back().end}, trace.chosen);
    shown_ = hull(shown_.value_or(whole), whole);
    if (ranks_ > 1) lane.group = numbered("Rank", trace.rank);
    lanes_.push_back(std::move(lane));
    owners_.push_back({ranks_seen_ - 1, rank.threads[i]});
  }
}

std::string TimelineLanes::merging_text() const {
  std::string text = fmt::format(
      "To keep the page small, events within {} of each other are merged, and drawn as high as "
      "they are busy. ",
      time_text(coarsest_.coarse));
  if (is_detailed() && !marks_.detailed.empty()) {
    text += coarsest_.fine == 0 ? "A typical step and the slowest keep every event. "
                                : fmt::format("In a typical step and the slowest, that is {}. ",
                                              time_text(coarsest_.fine));
  }
  return text +
         "For each event, zoom in, and make the page again with the --filter-time that is shown.";
}

void TimelineLanes::finish(Page& page) && {
  if (!shown_) return;
  const std::string on_path = critical_.mark(lanes_, owners_);
  TimeLanes picture{shown_->start, shown_->end, std::move(lanes_), marks_.steps, marks_.bookmarks};
  std::move(subjects_).finish(picture);
  page.emplace_back(SectionTitle{"Timeline"});
  page.emplace_back(std::move(picture));
  if (coarsest_.coarse > 0) page.emplace_back(Caption{merging_text()});
  if (!on_path.empty()) page.emplace_back(Caption{on_path});
  if (ranks_seen_ > most_ranks)
    page.emplace_back(
        Caption{fmt::format("These are the first {} of {} ranks.", most_ranks, ranks_seen_)});
}

}  // namespace accelkit
