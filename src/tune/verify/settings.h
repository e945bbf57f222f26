#pragma once

#include "tune/verify/check.h"
#include "tune/verify/rules.h"

namespace accelkit::tune::verify {

struct Settings {
  Files files;
  std::optional<double> accumulation;
  std::optional<double> scale;
  std::optional<double> atol;
  std::optional<double> rtol;

  [[nodiscard]] Rule rule(ElementType type) const;
};

// Throws UsageError.
Settings parse_settings(const CheckSettings& given);

}  // namespace accelkit::tune::verify
