#include "tune/trials/trial.h"

#include "base/statistics.h"

namespace accelkit::tune {

std::optional<Quantity> parse_quantity(std::string_view name) {
  for (const Quantity quantity : {Quantity::host_time, Quantity::device_time, Quantity::score}) {
    if (name == name_of(quantity)) return quantity;
  }
  return std::nullopt;
}

std::string_view name_of(Quantity quantity) {
  if (quantity == Quantity::score) return "score";
  return quantity == Quantity::device_time ? "device" : "host";
}

double Trial::median() const {
  return accelkit::median(values);
}

}  // namespace accelkit::tune
