// Accesses by operator, and by operator and tensor.
#include "analysis/memory_operators.h"
#include "reports/memory/observed.h"
#include "reports/report.h"

namespace accelkit {
namespace {

Needs needs() {
  Needs needs;
  add_operator_needs(needs);
  return needs;
}

struct Sum {
  int64_t launches = 0;
  int64_t unobserved = 0;
  AccessCounts counts;

  [[nodiscard]] int64_t accesses() const { return counts.accesses(); }
};

void list_operators(const Trace& trace, const RowSink& sink) {
  const std::vector<RowIndex> operators = operators_of_launches(trace);
  std::map<std::string, Sum> sums;
  for (size_t i = 0; i < operators.size(); ++i) {
    const Launch& launch = trace.memory->launches[i];
    Sum& sum = sums[operator_name(trace, operators[i])];
    ++(launch.is_counted() ? sum.launches : sum.unobserved);
    sum.counts.add(launch.total());
  }
  for (const auto* entry : greatest_first(sums, &Sum::accesses)) {
    const auto& [name, sum] = *entry;
    Row row{name, sum.launches, sum.unobserved};
    const Row counts = count_cells(sum.counts);
    append(row, sum.launches > 0 ? counts : Row(counts.size()));
    sink(row);
  }
}

Document by_operator(const Input& input) {
  std::vector<Heading> columns{{"Operator", Unit::text}, {"Launches"}, {"Not Observed"}};
  add_count_columns(columns);
  return observed_listing(input, columns, needs(), list_operators);
}

void list_tensors(const Trace& trace, const RowSink& sink) {
  const std::vector<RowIndex> operators = operators_of_launches(trace);
  std::map<std::pair<std::string, RegionIndex>, Sum> sums;
  for (size_t i = 0; i < operators.size(); ++i) {
    const std::string name = operator_name(trace, operators[i]);
    for (const Touch& touch : trace.memory->launches[i].touches) {
      if (touch.tensor == no_region) continue;
      Sum& sum = sums[{name, touch.tensor}];
      ++sum.launches;
      sum.counts.add(touch.counts);
    }
  }
  for (const auto* entry : greatest_first(sums, &Sum::accesses)) {
    const auto& [name, index] = entry->first;
    const Region& tensor = trace.memory->tensors[index];
    Row row{name, region_cell(index), tensor.bytes, region_cell(tensor.allocation),
            entry->second.launches};
    append(row, count_cells(entry->second.counts));
    sink(row);
  }
}

Document by_tensor(const Input& input) {
  std::vector<Heading> columns{
      {"Operator", Unit::text}, {"Tensor"}, {"Size", Unit::bytes}, {"Allocation"}, {"Launches"}};
  add_count_columns(columns);
  return observed_listing(input, columns, needs(), list_tensors);
}

}  // namespace

const Report operator_access_summary{.name = "mem_operator_sum",
                                     .short_name = "operator_accesses",
                                     .title = "Accesses by operator or range",
                                     .make = by_operator};

const Report tensor_access_summary{.name = "mem_tensor_sum",
                                   .short_name = "tensor_accesses",
                                   .title = "Accesses by operator and tensor",
                                   .make = by_tensor};

}  // namespace accelkit
