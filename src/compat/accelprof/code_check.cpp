#include "analysis/ranges.h"
#include "base/text.h"
#include "compat/accelprof/results.h"
#include "compat/accelprof/totals.h"
#include "model/labels.h"

namespace accelkit::accelprof {
namespace {

// Abbreviates a direction, such as "Host-to-Device" to H2D. Arrays and peers count as devices.
std::string direction_label(uint32_t direction) {
  const std::string_view name = copy_directions[direction];
  const size_t to = name.find("-to-");
  if (to == std::string_view::npos) return "N/A";
  return fmt::format("{}2{}", name.substr(0, to).ends_with("Host") ? 'H' : 'D',
                     name.ends_with("Host") ? 'H' : 'D');
}

// Prints the starts and ends of the operators in nesting order, one thread after another.
void print_operators(const Trace& trace, ResultFile& file) {
  const Events& ranges = trace[Kind::range];
  const auto print = [&](std::string_view what, RowIndex row) {
    file.print("Op {}: {}, ctx: {:#x}\n", what, printable(trace.name(Kind::range, row)), row + 1);
  };
  std::vector<RowIndex> open;
  const auto close_until = [&](auto is_inside) {
    for (; !open.empty() && !is_inside(open.back()); open.pop_back()) print("end", open.back());
  };
  for (const RowIndex row : ranges_by_thread(trace)) {
    close_until([&](RowIndex outer) {
      return ranges[Ref::thread][outer] == ranges[Ref::thread][row] &&
             ranges.end(row) <= ranges.end(outer);
    });
    print("start", row);
    open.push_back(row);
  }
  close_until([](RowIndex) { return false; });
}

}  // namespace

std::filesystem::path write_code_check(const Trace& trace, const Place& place) {
  SizeTally fills;
  for (const int64_t bytes : trace[Kind::fill][Value::bytes]) fills.add(bytes);
  std::map<std::string, SizeTally> copies;
  const Events& events = trace[Kind::copy];
  for (RowIndex row = 0; row < events.size(); ++row)
    copies[direction_label(events[Ref::direction][row])].add(events[Value::bytes][row]);
  const MemoryTotals totals = memory_totals(trace);

  ResultFile file(place.log(), ResultFile::Mode::append);
  print_operators(trace, file);
  print_rule('-', file);
  file.print("{:12} count: {:<10}\n", "[Kernel]", trace[Kind::kernel].size());
  print_tally("[MemMalloc]", totals.allocations.allocated, file);
  print_tally("[MemFree]", totals.allocations.released, file);
  print_tally("[Memset]", fills, file);
  for (const auto& [direction, tally] : copies)
    print_tally("[Memcpy-" + direction + "]", tally, file);
  print_tally("[TenMalloc]", totals.tensors.allocated, file);
  print_tally("[TenFree]", totals.tensors.released, file);
  print_rule('-', file);
  return file.finish();
}

}  // namespace accelkit::accelprof
