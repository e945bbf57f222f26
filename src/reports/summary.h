#pragma once

#include <map>
#include <span>

#include "base/document.h"
#include "base/statistics.h"
#include "reports/grouping.h"
#include "model/trace.h"

namespace accelkit {

// The partial result of a summary: a sample for each group, merged across ranks by the group's
// labels. It keeps the values, since medians are exact.
class Summary {
 public:
  struct Group {
    Row labels;
    Statistics statistics;
  };

  // `merged_calls` is that column, if it was read. A merged row counts as that many equal values.
  void add(std::span<const int64_t> values, const Grouping& grouping,
           const std::function<Row(RowIndex)>& labels_of_row,
           std::span<const int64_t> merged_calls = {});

  // Groups one kind of events by name. The labels are `before` and then the name.
  void add_by_name(const Trace& trace, Kind kind, Value value, const Row& before = {});

  // By total, descending; then by count, then by labels.
  [[nodiscard]] std::vector<Group> finish() const;

 private:
  void add_groups(std::span<const int64_t> values, std::span<const int64_t> merged_calls,
                  std::span<const uint32_t> groups, size_t group_count,
                  const std::function<Row(uint32_t)>& labels_of);
  void merge(std::vector<Column<int64_t>> samples, const std::function<Row(uint32_t)>& labels_of);
  [[nodiscard]] Statistics summarize_group(const Row& labels,
                                           std::span<const int64_t> sample) const;

  std::map<Row, Column<int64_t>> samples_;
  std::map<Row, std::vector<RepeatedValue>> merged_;  // each of these groups is in samples_ too
};

// Avg, Med, Min, Max and StdDev, each after `prefix`.
void add_statistics_columns(std::vector<Heading>& columns, const std::string& prefix, Unit unit);
// With no values the cells are empty, except StdDev, which nsys defines as 0 below two values.
void add_statistics_cells(Row& row, const Statistics& statistics);

// The total, the count and the statistics, under `columns`, and then the labels.
Document total_summary(const Summary& summary, std::vector<Heading> columns,
                       const std::vector<std::string>& label_titles);

// Time (%), Total Time, the count, the statistics and the labels.
Document time_summary(const Summary& summary, const std::string& count_title,
                      const std::vector<std::string>& label_titles);

}  // namespace accelkit
