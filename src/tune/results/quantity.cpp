#include "tune/results/quantity.h"

#include <fmt/core.h>

#include "base/units.h"

namespace accelkit::tune {

Quantity quantity_of(const Spec& spec) {
  switch (spec.measure.source) {
    case Measure::Source::pattern:
      return Quantity::score;
    case Measure::Source::kernel:
      return Quantity::kernel_time;
    case Measure::Source::range:
      return Quantity::range_time;
    default:
      if (spec.kernel) return Quantity::device_time;
      return spec.is_persistent ? Quantity::host_time : Quantity::wall_time;
  }
}

std::string long_title(const Spec& spec, Quantity quantity) {
  if (!spec.measure.name.empty()) return spec.measure.name;
  switch (quantity) {
    case Quantity::wall_time:
      return "Wall time";
    case Quantity::kernel_time:
      return "Time (sum of all launches)";
    case Quantity::range_time:
      return "Device time of " + spec.measure.what;
    case Quantity::host_time:
      return "Host time of a call";
    case Quantity::device_time:
      return "Device time of a call";
    default:
      return spec.is_persistent ? "Score" : "Printed value";
  }
}

std::string short_title(const Spec& spec, Quantity quantity) {
  const std::string& name = spec.measure.name;
  if (quantity == Quantity::score)
    return !name.empty() ? name : spec.is_persistent ? "Score" : "Value";
  if (!name.empty()) return name + " (ms)";
  if (quantity == Quantity::host_time) return "Host time (ms)";
  return quantity == Quantity::device_time ? "Device time (ms)" : "Time (ms)";
}

std::string readable_value(Quantity quantity, double value) {
  return quantity == Quantity::score ? fmt::format("{:.4g}", value) : readable_time(value * 1e6);
}

}  // namespace accelkit::tune
