#pragma once

#include <map>
#include <optional>

#include "tune/search/space.h"

namespace accelkit::tune {

struct Observation {
  Point point;
  // The cost is the score, negated where more is better, and may have any sign. A failure has none.
  std::optional<double> cost;
};

// The configurations that a search has taken, numbered in that order, and what is known of them.
class History {
 public:
  struct Entry {
    Point point;
    // The cost is infinite after a failure. There is none while the result is pending.
    std::optional<double> cost;
  };

  // Adds a point whose result is pending, unless the point is already there. Returns its number.
  size_t take(const Point& point);

  // The point need not have been taken. A second result for a point replaces the first.
  void tell(const Observation& observation);

  [[nodiscard]] bool contains(const Point& point) const { return numbers_.contains(point); }
  [[nodiscard]] size_t size() const { return entries_.size(); }
  [[nodiscard]] const Entry& operator[](size_t number) const { return entries_[number]; }
  [[nodiscard]] size_t results() const { return results_; }
  [[nodiscard]] bool has_success() const { return has_success_; }

  // Lists an entry's number each time that it was added or told, so a reader can follow the news.
  [[nodiscard]] const std::vector<size_t>& changes() const { return changes_; }

 private:
  std::vector<Entry> entries_;
  std::map<Point, size_t> numbers_;
  std::vector<size_t> changes_;
  size_t results_ = 0;
  bool has_success_ = false;
};

}  // namespace accelkit::tune
