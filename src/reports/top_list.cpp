#include "reports/top_list.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/statistics.h"
#include "model/interval_set.h"

namespace accelkit {
namespace {

// A range may be far longer than a filter's time, and counts only within it.
Interval host_time(const Trace& trace, Kind kind, RowIndex row) {
  const Interval time{trace[kind].start(row), trace[kind].end(row)};
  return kind == Kind::range ? overlap(time, trace.chosen) : time;
}

// For each name, the time that its events count twice or more, by nesting or on several threads.
std::map<NameId, int64_t> overlaps_by_name(const Trace& trace, Kind kind) {
  const auto names = trace[kind][Ref::name];
  // Most names' events follow one another, and so need not be sorted.
  std::vector<int64_t> last_ends(trace.names.size(), no_value);
  std::map<NameId, IntervalSet> unordered;
  for (RowIndex row = 0; row < names.size(); ++row) {
    const Interval time = host_time(trace, kind, row);
    if (time.start < std::exchange(last_ends[names[row]], time.end)) unordered[names[row]];
  }
  std::map<NameId, int64_t> overlaps;
  for (RowIndex row = 0; !unordered.empty() && row < names.size(); ++row) {
    const auto times = unordered.find(names[row]);
    const Interval time = host_time(trace, kind, row);
    if (times == unordered.end() || time.length() <= 0) continue;
    times->second.add(time);
    accumulate(overlaps[names[row]], time.length());
  }
  for (auto& [name, times] : unordered) overlaps[name] -= OverlapIndex(std::move(times)).length();
  return overlaps;
}

}  // namespace

void TopList::Entry::add(const Entry& other) {
  count += other.count;
  accumulate(time, other.time);
  accumulate(elapsed, other.elapsed);
  if (bytes == no_value || other.bytes == no_value) {
    bytes = no_value;
  } else {
    accumulate(bytes, other.bytes);
  }
}

void TopList::add(const Trace& trace, Kind kind) {
  const Events& events = trace[kind];
  const bool has_bytes = events.fields().has(Value::bytes);
  const bool has_domains = events.fields().has(Ref::domain);
  std::vector<std::pair<NameId, Entry*>> by_name(trace.names.size());  // with its last domain
  std::vector<bool> is_in_several_domains(trace.names.size());
  Entry one;
  for (RowIndex row = 0; row < events.size(); ++row) {
    const NameId domain = has_domains ? events[Ref::domain][row] : 0;
    auto& [last_domain, entry] = by_name[events[Ref::name][row]];
    if (entry == nullptr || last_domain != domain) {
      if (entry != nullptr) is_in_several_domains[events[Ref::name][row]] = true;
      last_domain = domain;
      const std::string name =
          (domain == 0 ? "" : trace.names[domain] + ':') + trace.name(kind, row);
      entry = &entries_.try_emplace(name, Entry{name}).first->second;
    }
    one.count = events.instances(row);
    one.time = kind == Kind::range ? host_time(trace, kind, row).length() : events.duration(row);
    one.elapsed = one.time;
    one.bytes = has_bytes ? events[Value::bytes][row] : no_value;
    entry->add(one);
  }
  if (std::ranges::count(device_work, kind) > 0) return;
  for (const auto& [name, time] : overlaps_by_name(trace, kind)) {
    // A name that several domains share is in several entries, and is left as it is.
    if (!is_in_several_domains[name]) by_name[name].second->elapsed -= time;
  }
}

std::vector<TopList::Entry> TopList::top(size_t rows) const {
  std::vector<Entry> all;
  all.reserve(entries_.size());
  for (const auto& [name, entry] : entries_) all.push_back(entry);
  std::ranges::stable_sort(all, std::greater(), &Entry::elapsed);
  if (all.size() > rows) {
    Entry rest{fmt::format("({} others)", all.size() - rows + 1)};
    for (; all.size() >= rows; all.pop_back()) rest.add(all.back());
    all.push_back(rest);
  }
  return all;
}

int64_t TopList::total_elapsed() const {
  int64_t total = 0;
  for (const auto& [name, entry] : entries_) accumulate(total, entry.elapsed);
  return total;
}

}  // namespace accelkit
