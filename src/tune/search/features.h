#pragma once

#include "tune/search/gaussian_process.h"
#include "tune/search/space.h"

namespace accelkit::tune {

// Turns configurations into coordinates in which similar ones lie close together.
class FeatureMap {
 public:
  explicit FeatureMap(const std::vector<Parameter>& parameters);

  [[nodiscard]] size_t dimensions() const { return columns_.size(); }
  [[nodiscard]] Features of(const Point& point) const;

  // Counts the point's values that are not powers of two, among the parameters that offer one.
  [[nodiscard]] int non_powers_of_two(const Point& point) const;

 private:
  struct Column {
    size_t parameter;
    std::vector<float> by_value;
  };

  std::vector<Column> columns_;
  std::vector<Column> powers_of_two_;
};

}  // namespace accelkit::tune
