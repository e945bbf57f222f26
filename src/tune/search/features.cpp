#include "tune/search/features.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

namespace accelkit::tune {
namespace {

constexpr size_t most_categories = 12;

// These weights did best on measured spaces of GPU kernels. The search is not sensitive to them.
constexpr float scale_weight = 0.75F;
constexpr float switch_weight = 0.65F;
constexpr float power_of_two_weight = 0.45F;

bool is_text(const Value& value) {
  return std::holds_alternative<std::string>(value);
}

// Returns the value if it is a whole number that is not negative.
std::optional<uint64_t> count_of(const Value& value) {
  const auto* whole = std::get_if<int64_t>(&value);
  return whole != nullptr && *whole >= 0 ? std::optional<uint64_t>(*whole) : std::nullopt;
}

bool is_size(const Value& value) {
  return count_of(value).value_or(0) > 0;
}

// The values 0, 1, 2 and so on usually number a kernel's variants, and are not sizes.
bool is_enumeration(const std::vector<Value>& values) {
  return std::ranges::all_of(values, [&](const Value& value) {
    return count_of(value).value_or(values.size()) < values.size();
  });
}

// Applies the function to each value, and scales the results to run from 0 to 1.
template <class Function>
std::vector<float> scaled(const std::vector<Value>& values, Function function) {
  std::vector<double> results(values.size());
  std::ranges::transform(values, results.begin(), function);
  const auto [low, high] = std::ranges::minmax(results);
  std::vector<float> column;
  for (const double result : results)
    column.push_back(high > low ? static_cast<float>((result - low) / (high - low)) : 0);
  return column;
}

// Values are placed by rank, so that 16, 32 and 64 are as evenly spaced as 1, 2 and 3.
std::vector<float> ranks(const std::vector<Value>& values) {
  std::vector<size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  if (std::ranges::none_of(values, is_text))
    std::ranges::sort(order, {}, [&](size_t i) { return number_of(values[i]); });
  std::vector<float> result(values.size());
  for (size_t rank = 0; rank < order.size(); ++rank)
    result[order[rank]] = static_cast<float>(rank) / static_cast<float>(order.size() - 1);
  return result;
}

// A step from 1 to 2 changes more than one from 7 to 8, so a size lies halfway between its rank
// and its logarithm. The logarithm alone would crowd the upper part of a long range.
std::vector<float> positions(const std::vector<Value>& values) {
  std::vector<float> result = ranks(values);
  if (!std::ranges::all_of(values, is_size)) return result;
  const std::vector<float> logarithms =
      scaled(values, [](const Value& value) { return std::log(number_of(value)); });
  for (size_t i = 0; i < result.size(); ++i) result[i] = (result[i] + logarithms[i]) / 2;
  return result;
}

// Flags the values that are not powers of two. All flags are 0 if that sets no value apart.
std::vector<float> non_powers(const std::vector<Value>& values) {
  return scaled(values,
                [](const Value& value) { return std::popcount(count_of(value).value_or(3)) > 1; });
}

// Sizes that the same power of two divides, such as 96 and 160, fit warps and cache lines alike.
std::vector<float> alignments(const std::vector<Value>& values) {
  return scaled(values,
                [](const Value& value) { return std::countr_zero(count_of(value).value_or(1)); });
}

}  // namespace

FeatureMap::FeatureMap(const std::vector<Parameter>& parameters) {
  for (size_t parameter = 0; parameter < parameters.size(); ++parameter) {
    const std::vector<Value>& values = parameters[parameter].values;
    if (values.size() < 2) continue;
    const bool is_switch = values.size() == 2;
    if (!is_switch && values.size() <= most_categories && std::ranges::any_of(values, is_text)) {
      for (size_t value = 0; value < values.size(); ++value) {
        std::vector<float> flags(values.size());
        flags[value] = 1;
        add_column(parameter, std::move(flags), switch_weight);
      }
      continue;
    }
    add_column(parameter, positions(values), is_switch ? switch_weight : scale_weight);
    std::vector<float> flags = non_powers(values);
    if (std::ranges::max(flags) == 0 || is_enumeration(values)) continue;
    non_powers_.push_back({parameter, flags});
    if (is_switch) continue;
    add_column(parameter, std::move(flags), power_of_two_weight);
    if (std::ranges::all_of(values, is_size))
      add_column(parameter, alignments(values), scale_weight);
  }
}

void FeatureMap::add_column(size_t parameter, std::vector<float> by_value, float usual_weight) {
  columns_.push_back({parameter, std::move(by_value)});
  usual_weights_.push_back(usual_weight);
}

Features FeatureMap::of(const Point& point) const {
  Features features;
  features.reserve(columns_.size());
  for (const Column& column : columns_)
    features.push_back(column.by_value[point[column.parameter]]);
  return features;
}

float FeatureMap::non_powers_of_two(const Point& point) const {
  float count = 0;
  for (const Column& column : non_powers_) count += column.by_value[point[column.parameter]];
  return count;
}

}  // namespace accelkit::tune
