#include "analysis/enclosing_operators.h"

#include <unordered_map>

#include "analysis/memory_operators.h"
#include "analysis/ranges.h"

namespace accelkit {
namespace {

// XLA names its operations like "fusion.12". Its domain also has steps, Python's functions and the
// C++ functions of its runtime, whose names all have other characters.
bool is_xla_operation(const Trace& trace, RowIndex range) {
  return trace.names[trace[Kind::range][Ref::domain][range]] == "XLA" &&
         trace.name(Kind::range, range).find_first_of(":#($ ") == std::string::npos;
}

// In order of start, and outermost first.
std::vector<RowIndex> operator_rows(const Trace& slice) {
  const Events& ranges = slice[Kind::range];
  std::unordered_map<uint64_t, bool> verdicts;
  std::vector<RowIndex> rows;
  for (RowIndex row = 0; row < ranges.size(); ++row) {
    if (range_style(slice, row) == RangeStyle::across_threads) continue;
    const auto [verdict, is_new] =
        verdicts.try_emplace(uint64_t{ranges[Ref::domain][row]} << 32 | ranges[Ref::name][row]);
    if (is_new) verdict->second = is_operator(slice, row) || is_xla_operation(slice, row);
    if (verdict->second) rows.push_back(row);
  }
  const auto order = [&](RowIndex row) { return std::pair(ranges.start(row), -ranges.end(row)); };
  if (!std::ranges::is_sorted(rows, {}, order)) std::ranges::stable_sort(rows, {}, order);
  return rows;
}

}  // namespace

void add_enclosing_operator_needs(Needs& needs) {
  needs.add(Kind::range, range_fields());
  needs.add(Kind::call, {Value::start, Value::duration, Ref::thread});
  needs.context |= context::ranges;
}

Column<NameId> enclosing_operators(const Trace& slice) {
  const Events& ranges = slice[Kind::range];
  const Events& calls = slice[Kind::call];
  const std::vector<RowIndex> operators = operator_rows(slice);
  Column<NameId> names(calls.size(), 0);
  if (operators.empty()) return names;

  std::vector<std::vector<RowIndex>> open_by_thread(slice.threads.size());
  auto next = operators.begin();
  for (RowIndex call = 0; call < calls.size(); ++call) {
    const Interval time = calls.time(call);
    for (; next != operators.end() && ranges.start(*next) <= time.start; ++next)
      open_by_thread[ranges[Ref::thread][*next]].push_back(*next);
    // On a coarse clock, one operator may end at the instant of the next one's call.
    const auto has_ended = [&](RowIndex range) {
      return ranges.end(range) <= time.start && ranges.end(range) < time.end;
    };
    std::vector<RowIndex>& open = open_by_thread[calls[Ref::thread][call]];
    while (!open.empty() && has_ended(open.back())) open.pop_back();
    if (!open.empty()) names[call] = ranges[Ref::name][open.back()];
  }
  return names;
}

}  // namespace accelkit
