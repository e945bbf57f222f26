#include "tune/search/features.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace accelkit::tune {
namespace {

constexpr size_t most_categories = 12;

bool is_text(const Value& value) {
  return std::holds_alternative<std::string>(value);
}

// Values are placed by rank, so that 16, 32 and 64 are as evenly spaced as 1, 2 and 3.
std::vector<float> positions(const std::vector<Value>& values) {
  std::vector<size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  if (std::ranges::none_of(values, is_text))
    std::ranges::sort(order, {}, [&](size_t i) { return number_of(values[i]); });
  std::vector<float> result(values.size());
  for (size_t rank = 0; rank < order.size(); ++rank)
    result[order[rank]] = static_cast<float>(rank) / static_cast<float>(order.size() - 1);
  return result;
}

// Flags the values that are powers of two, which hardware favours whatever their size.
std::vector<float> powers_of_two(const std::vector<Value>& values) {
  std::vector<float> flags;
  for (const Value& value : values) {
    const auto* whole = std::get_if<int64_t>(&value);
    flags.push_back(
        whole != nullptr && *whole >= 0 && std::popcount(static_cast<uint64_t>(*whole)) <= 1 ? 1
                                                                                             : 0);
  }
  return flags;
}

}  // namespace

FeatureMap::FeatureMap(const std::vector<Parameter>& parameters) {
  for (size_t parameter = 0; parameter < parameters.size(); ++parameter) {
    const std::vector<Value>& values = parameters[parameter].values;
    if (values.size() < 2) continue;
    if (values.size() > 2 && values.size() <= most_categories &&
        std::ranges::any_of(values, is_text)) {
      for (size_t value = 0; value < values.size(); ++value) {
        columns_.push_back({parameter, std::vector<float>(values.size())});
        columns_.back().by_value[value] = 1;
      }
      continue;
    }
    columns_.push_back({parameter, positions(values)});
    std::vector<float> flags = powers_of_two(values);
    if (std::ranges::min(flags) == std::ranges::max(flags)) continue;
    powers_of_two_.push_back({parameter, std::move(flags)});
    if (values.size() > 2) columns_.push_back(powers_of_two_.back());
  }
}

Features FeatureMap::of(const Point& point) const {
  Features features;
  features.reserve(columns_.size());
  for (const Column& column : columns_)
    features.push_back(column.by_value[point[column.parameter]]);
  return features;
}

int FeatureMap::non_powers_of_two(const Point& point) const {
  return std::ranges::count(powers_of_two_, 0.0F, [&](const Column& column) {
    return column.by_value[point[column.parameter]];
  });
}

}  // namespace accelkit::tune
