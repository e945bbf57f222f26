#include "tune/spec/shapes.h"

#include <algorithm>
#include <set>

namespace accelkit::tune {
namespace {

// A column stays text if numbers would confuse two of its cells, as they would 1.1 and 1.10.
std::vector<Value> values_of(const std::vector<std::string>& cells) {
  std::vector<Value> values;
  for (const std::string& cell : cells) values.push_back(parse_value(cell));
  const auto has = [&]<class Type>(const Type&) {
    return std::ranges::any_of(
        values, [](const Value& value) { return std::holds_alternative<Type>(value); });
  };
  if (has(std::string())) return {cells.begin(), cells.end()};
  if (has(0.0)) {
    for (Value& value : values) value = number_of(value);
  }
  if (std::set(values.begin(), values.end()).size() < std::set(cells.begin(), cells.end()).size())
    return {cells.begin(), cells.end()};
  return values;
}

}  // namespace

std::vector<Value> Shapes::of_case(size_t index) const {
  std::vector<Value> shape;
  for (const ShapeColumn& column : columns) shape.push_back(column.values[index]);
  return shape;
}

Shapes shapes_of(const Cases& cases) {
  Shapes shapes;
  for (size_t column = 0; column < cases.columns.size(); ++column) {
    if (!cases.columns[column].is_used) continue;
    std::vector<std::string> cells;
    for (const std::vector<std::string>& row : cases.rows) cells.push_back(row[column]);
    shapes.columns.push_back({cases.columns[column].name, values_of(cells)});
  }
  std::set<std::vector<Value>> seen;
  for (size_t index = 0; index < cases.rows.size(); ++index) {
    if (seen.insert(shapes.of_case(index)).second) shapes.distinct.push_back(index);
  }
  return shapes;
}

}  // namespace accelkit::tune
