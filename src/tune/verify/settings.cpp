#include "tune/verify/settings.h"

#include <charconv>

#include "base/text.h"

namespace accelkit::tune {
namespace verify {
namespace {

std::optional<double> parse_amount(std::string text) {
  text.erase(0, text.find_first_not_of(' '));
  text.erase(text.find_last_not_of(' ') + 1);
  double value = 0;
  const char* end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || rest != end || !std::isfinite(value) || value < 0) return {};
  return value;
}

double parse_tolerance(const std::string& key, const std::string& text) {
  if (const std::optional<double> value = parse_amount(text)) return *value;
  throw UsageError("{} takes a number that is not negative, such as 1e-3, not '{}'", key, text);
}

// The accumulation may be a product, so that a spec can say "{K} * {ranks}".
double parse_accumulation(const std::string& text) {
  double product = 1;
  for (const std::string& part : split(text, '*')) {
    const double factor = parse_amount(part).value_or(0);
    if (factor < 1 || factor != std::floor(factor))
      throw UsageError("accumulation takes a count, or a product such as 512*4, not '{}'", text);
    product *= factor;
  }
  return product;
}

}  // namespace

Rule Settings::rule(ElementType type) const {
  if (atol || rtol) return rule_for_tolerances(atol.value_or(0), rtol.value_or(0));
  return rule_for_type(type, accumulation.value_or(1), scale);
}

Settings parse_settings(const CheckSettings& given) {
  Settings settings;
  Files& files = settings.files;
  for (auto [key, value] : given) {
    std::ranges::replace(key, '-', '_');
    if (key == "output") {
      files.output = value;
    } else if (key == "golden") {
      files.golden = value;
    } else if (key == "baseline") {
      files.baseline = value;
    } else if (key == "dtype") {
      files.type = parse_element_type(value);
    } else if (key == "golden_dtype") {
      files.golden_type = parse_element_type(value);
    } else if (key == "accumulation") {
      settings.accumulation = parse_accumulation(value);
    } else if (key == "scale") {
      settings.scale = parse_tolerance(key, value);
    } else if (key == "atol") {
      settings.atol = parse_tolerance(key, value);
    } else if (key == "rtol") {
      settings.rtol = parse_tolerance(key, value);
    } else {
      throw UsageError("verification has no '{}'; there are {}", key, join(check_keys(), ", "));
    }
  }
  if (files.output.empty() || files.golden.empty())
    throw UsageError("verification needs both an output and a golden");
  if ((settings.accumulation || settings.scale) && (settings.atol || settings.rtol)) {
    throw UsageError("atol and rtol replace the tolerance that {} sets; give only one",
                     settings.scale ? "scale" : "accumulation");
  }
  return settings;
}

}  // namespace verify

std::vector<std::string> check_keys() {
  return {"output",       "golden", "dtype", "golden_dtype", "baseline",
          "accumulation", "scale",  "atol",  "rtol"};
}

}  // namespace accelkit::tune
