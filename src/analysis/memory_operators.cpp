#include "analysis/memory_operators.h"

#include "analysis/ranges.h"
#include "model/kernel_names.h"

namespace accelkit {
namespace {

struct OpenRange {
  RowIndex row;
  RowIndex outermost_operator;
};

}  // namespace

void add_operator_needs(Needs& needs) {
  needs.add(Kind::range, range_fields());
  needs.memory_parts |= memory_part::launches;
}

// PyTorch's domain also has the script's own ranges, such as one for a whole step.
bool is_operator(const Trace& trace, RowIndex range) {
  const std::string& name = trace.name(Kind::range, range);
  return name.starts_with("aten::") ||
         (trace.names[trace[Kind::range][Ref::domain][range]] == "PyTorch" &&
          name.find("::") != std::string::npos);
}

std::vector<RowIndex> operators_of_launches(const Trace& trace) {
  const std::vector<Launch>& launches = trace.memory->launches;
  const Events& ranges = trace[Kind::range];
  std::map<uint32_t, std::vector<RowIndex>> unopened;  // by thread, with the next one last
  const Column<RowIndex> sorted = ranges_by_thread(trace);
  for (auto row = sorted.rbegin(); row != sorted.rend(); ++row)
    unopened[ranges[Ref::thread][*row]].push_back(*row);

  std::map<uint32_t, std::vector<OpenRange>> stacks;
  std::vector<RowIndex> operators;
  operators.reserve(launches.size());
  for (const Launch& launch : launches) {
    std::vector<RowIndex>& next = unopened[launch.thread];
    std::vector<OpenRange>& stack = stacks[launch.thread];
    while (!stack.empty() && ranges.end(stack.back().row) < launch.time) stack.pop_back();
    for (; !next.empty() && ranges.start(next.back()) <= launch.time; next.pop_back()) {
      if (ranges.end(next.back()) < launch.time) continue;
      RowIndex outermost = stack.empty() ? no_row : stack.back().outermost_operator;
      if (outermost == no_row && is_operator(trace, next.back())) outermost = next.back();
      stack.push_back({next.back(), outermost});
    }
    const OpenRange open = stack.empty() ? OpenRange{no_row, no_row} : stack.back();
    operators.push_back(open.outermost_operator != no_row ? open.outermost_operator : open.row);
  }
  return operators;
}

std::string operator_name(const Trace& trace, RowIndex range) {
  return range == no_row ? "" : std::string(without_call_ids(trace.name(Kind::range, range)));
}

}  // namespace accelkit
