#pragma once

#include "reports/report.h"

namespace accelkit {

inline constexpr Parameter row_limit{"rows", 50, -1,
                                     std::numeric_limits<int64_t>::max()};  // -1: all

// The rows that come first in some order, over all ranks, in memory that follows the limit.
class TopRows {
 public:
  // The lowest comes first, and ties stay as they came.
  struct Order {
    double first;
    int64_t second;
    int64_t third = 0;

    auto operator<=>(const Order&) const = default;
  };

  // The input's report must take row_limit.
  explicit TopRows(const Input& input);

  // make_row() is called only if the row may be among the first.
  void add(const TraceInfo& trace, Order order, const std::function<Row()>& make_row);

  // With `numbered`, the rows get a first column "Row#".
  Document finish(std::vector<Heading> columns, bool numbered = false);

 private:
  void trim();

  size_t limit_;
  bool show_rank_;
  std::vector<std::pair<Order, Row>> rows_;
  std::optional<Order> last_kept_;
};

}  // namespace accelkit
