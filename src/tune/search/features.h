#pragma once

#include "tune/search/gaussian_process.h"
#include "tune/search/space.h"

namespace accelkit::tune {

// Turns configurations into coordinates in which similar ones lie close together.
class FeatureMap {
 public:
  explicit FeatureMap(const std::vector<Parameter>& parameters);

  [[nodiscard]] Features of(const Point& point) const;

  // Returns how much each feature is expected to matter before there are data.
  [[nodiscard]] const std::vector<float>& usual_weights() const { return usual_weights_; }

  // Counts the point's values that are not powers of two, among the sizes that offer one.
  [[nodiscard]] float non_powers_of_two(const Point& point) const;

 private:
  struct Column {
    size_t parameter;
    std::vector<float> by_value;
  };

  void add_column(size_t parameter, std::vector<float> by_value, float usual_weight);

  std::vector<Column> columns_;
  std::vector<float> usual_weights_;
  std::vector<Column> non_powers_;
};

}  // namespace accelkit::tune
