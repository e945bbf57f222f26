#include "readers/csv/events.h"

#include <fmt/core.h>

#include <set>

namespace accelkit::csv {
namespace {

// A profiler ends every row with a line end, but some editors drop the last one. So a last row
// without one is judged by whether its last cell looks like those above it.
class LastCells {
 public:
  void add(const std::string& cell) {
    constexpr size_t most_kept = 16;
    shortest_ = std::min(shortest_, cell.size());
    longest_ = std::max(longest_, cell.size());
    if (kept_.size() < most_kept) kept_.insert(cell);
  }

  [[nodiscard]] bool may_be_cut(const std::string& cell) const {
    return cell.size() < longest_ && !kept_.contains(cell);
  }
  [[nodiscard]] bool is_cut(const std::string& cell) const {
    return shortest_ == longest_ && cell.size() < shortest_;
  }

 private:
  size_t shortest_ = std::string::npos;
  size_t longest_ = 0;
  std::set<std::string> kept_;
};

}  // namespace

void read_events(const Header& header, VendorBuilder& builder,
                 const std::function<void(Row&)>& visit) {
  LastCells last_cells;
  const Damage damage = read_rows(builder.path, header, builder.trace.warnings, [&](Row& row) {
    const std::string& last = row.cells.back();
    if (row.has_line_end) {
      last_cells.add(last);
    } else if (last_cells.may_be_cut(last)) {
      builder.trace.has_losses = true;
      builder.warn(
          fmt::format("{}: the file seems to be cut short inside line {}. If it is whole, end it "
                      "with a line end.",
                      builder.path, row.line));
      if (last_cells.is_cut(last)) return;
    }
    visit(row);
  });
  builder.trace.is_partial |= damage.is_cut_short;
  builder.trace.has_losses |= damage.is_cut_short || damage.has_zeros;
}

}  // namespace accelkit::csv
