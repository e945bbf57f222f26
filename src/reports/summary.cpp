#include "reports/summary.h"

#include <algorithm>

#include "base/parallel.h"

namespace accelkit {

void Summary::add(std::span<const int64_t> values, const Grouping& grouping,
                  const std::function<Row(RowIndex)>& labels_of_row,
                  std::span<const int64_t> merged_calls) {
  add_groups(values, merged_calls, grouping.group_of, grouping.count(),
             [&](uint32_t group) { return labels_of_row(grouping.first_row[group]); });
}

void Summary::add_by_name(const Trace& trace, Kind kind, Value value, const Row& before) {
  const Events& events = trace[kind];
  add_groups(events[value], events[Value::merged_calls], events[Ref::name], trace.names.size(),
             [&](NameId name) {
               Row labels = before;
               labels.emplace_back(trace.names[name]);
               return labels;
             });
}

void Summary::add_groups(std::span<const int64_t> values, std::span<const int64_t> merged_calls,
                         std::span<const uint32_t> groups, size_t group_count,
                         const std::function<Row(uint32_t)>& labels_of) {
  Column<int64_t> single_values;  // without those of merged rows, if there are any
  std::map<uint32_t, std::vector<RepeatedValue>*> merged_by_group;
  for (size_t row = 0; row < merged_calls.size(); ++row) {
    const int64_t calls = merged_calls[row];
    if (calls <= 1 || values[row] < 0) continue;
    if (single_values.empty()) single_values.assign(values.begin(), values.end());
    single_values[row] = no_value;
    std::vector<RepeatedValue>*& merged = merged_by_group[groups[row]];
    if (merged == nullptr)
      merged = &merged_[samples_.try_emplace(labels_of(groups[row])).first->first];
    // Some of the calls get one more than the others, so that the total stays exact.
    const int64_t longer = values[row] % calls;
    merged->push_back({values[row] / calls, calls - longer});
    if (longer > 0) merged->push_back({values[row] / calls + 1, longer});
  }
  merge(split_by_group(single_values.empty() ? values : single_values, groups, group_count),
        labels_of);
}

Statistics Summary::summarize_group(const Row& labels, std::span<const int64_t> sample) const {
  const auto merged = merged_.find(labels);
  if (merged == merged_.end()) return summarize(sample);
  std::vector<RepeatedValue> all = merged->second;
  for (const int64_t value : sample) all.push_back({value, 1});
  return summarize(std::move(all));
}

void Summary::merge(std::vector<Column<int64_t>> samples,
                    const std::function<Row(uint32_t)>& labels_of) {
  for (uint32_t group = 0; group < samples.size(); ++group) {
    if (samples[group].empty()) continue;
    Column<int64_t>& kept = samples_[labels_of(group)];
    if (kept.empty()) {
      kept = std::move(samples[group]);
    } else {
      kept.insert(kept.end(), samples[group].begin(), samples[group].end());
    }
  }
}

std::vector<Summary::Group> Summary::finish() const {
  std::vector<Group> groups;
  std::vector<std::span<const int64_t>> samples;
  for (const auto& [labels, sample] : samples_) {
    groups.push_back({labels, {}});
    samples.emplace_back(sample);
  }
  parallel_for(groups.size(), [&](size_t i, size_t) {
    groups[i].statistics = summarize_group(groups[i].labels, samples[i]);
  });
  std::ranges::stable_sort(groups, [](const Group& a, const Group& b) {
    return std::pair(b.statistics.total, a.statistics.count) <
           std::pair(a.statistics.total, b.statistics.count);
  });
  return groups;
}

void add_statistics_columns(std::vector<Heading>& columns, const std::string& prefix, Unit unit) {
  columns.push_back({prefix + "Avg", unit});
  for (const char* title : {"Med", "Min", "Max", "StdDev"})
    columns.push_back({prefix + title, unit, true});
}

void add_statistics_cells(Row& row, const Statistics& statistics) {
  const Row middle_and_extremes{statistics.mean, statistics.median, statistics.min, statistics.max};
  append(row, statistics.count > 0 ? middle_and_extremes : Row(middle_and_extremes.size()));
  row.emplace_back(statistics.stddev);
}

Document total_summary(const Summary& summary, std::vector<Heading> columns,
                       const std::vector<std::string>& label_titles) {
  for (const std::string& title : label_titles) columns.push_back({title, Unit::text});
  std::vector<Row> rows;
  for (const auto& [labels, statistics] : summary.finish()) {
    Row& row = rows.emplace_back(Row{statistics.total, statistics.count});
    add_statistics_cells(row, statistics);
    append(row, labels);
  }
  return document_of(std::move(columns), stored_rows(std::move(rows)));
}

Document time_summary(const Summary& summary, const std::string& count_title,
                      const std::vector<std::string>& label_titles) {
  std::vector<Heading> columns{
      {"Time", Unit::percent}, {"Total Time", Unit::duration}, {count_title}};
  add_statistics_columns(columns, "", Unit::duration);
  for (const std::string& title : label_titles) columns.push_back({title, Unit::text});

  const std::vector<Summary::Group> groups = summary.finish();
  double listed_total = 0;
  for (const Summary::Group& group : groups) {
    listed_total += static_cast<double>(group.statistics.total);
  }
  std::vector<Row> rows;
  for (const auto& [labels, statistics] : groups) {
    Row& row = rows.emplace_back(Row{percent(static_cast<double>(statistics.total), listed_total),
                                     statistics.total, statistics.count});
    add_statistics_cells(row, statistics);
    append(row, labels);
  }
  return document_of(std::move(columns), stored_rows(std::move(rows)));
}

}  // namespace accelkit
