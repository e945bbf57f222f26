#include "reports/top_list.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/statistics.h"
#include "trace/interval_set.h"

namespace accelkit {

void TopList::Entry::add(const Entry& other) {
  count += other.count;
  accumulate(time, other.time);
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
  Entry one;
  for (RowIndex row = 0; row < events.size(); ++row) {
    const NameId domain = has_domains ? events[Ref::domain][row] : 0;
    auto& [last_domain, entry] = by_name[events[Ref::name][row]];
    if (entry == nullptr || last_domain != domain) {
      last_domain = domain;
      const std::string name =
          (domain == 0 ? "" : trace.names[domain] + ':') + trace.name(kind, row);
      entry = &entries_.try_emplace(name, Entry{name}).first->second;
    }
    one.count = events.instances(row);
    one.time = kind == Kind::range
                   ? overlap_length({events.start(row), events.end(row)}, trace.chosen)
                   : events.duration(row);
    one.bytes = has_bytes ? events[Value::bytes][row] : no_value;
    entry->add(one);
  }
}

std::vector<TopList::Entry> TopList::top(size_t rows) const {
  std::vector<Entry> all;
  all.reserve(entries_.size());
  for (const auto& [name, entry] : entries_) all.push_back(entry);
  std::ranges::stable_sort(all, std::greater(), &Entry::time);
  if (all.size() > rows) {
    Entry rest{fmt::format("({} others)", all.size() - rows + 1)};
    for (; all.size() >= rows; all.pop_back()) rest.add(all.back());
    all.push_back(rest);
  }
  return all;
}

int64_t TopList::total_time() const {
  int64_t total = 0;
  for (const auto& [name, entry] : entries_) accumulate(total, entry.time);
  return total;
}

}  // namespace accelkit
