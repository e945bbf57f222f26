// The cases as a program knows them when it asks for a configuration.
#pragma once

#include "tune/constraints/value.h"
#include "tune/spec/cases.h"

namespace accelkit::tune {

// A column that tells cases apart. Its values are all whole numbers, all fractions or all texts.
struct ShapeColumn {
  std::string name;
  std::vector<Value> values;  // There is one for each case.
};

struct Shapes {
  std::vector<ShapeColumn> columns;
  // The cases that do not repeat an earlier one, in order. A repeat shares that one's trials.
  std::vector<size_t> distinct;

  [[nodiscard]] std::vector<Value> of_case(size_t index) const;
};

Shapes shapes_of(const Cases& cases);

}  // namespace accelkit::tune
