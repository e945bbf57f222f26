#include "tune/verify/rules.h"

#include "base/units.h"

namespace accelkit::tune::verify {
namespace {

// Powers of two. Those for 16 and 32 bits are what CANN's operators are held to; fp64 continues
// fp32's pattern of half the significand, and an eighth of that.
struct TypeLimits {
  ElementType type;
  int tolerance;
  int bias;
};
constexpr std::array type_limits{TypeLimits{fp16, -8, -10}, TypeLimits{bf16, -7, -7},
                                 TypeLimits{fp32, -11, -14}, TypeLimits{fp64, -26, -29}};
constexpr double long_accumulation = 2048;

struct Ratio {
  const char* name;
  double output;
  double baseline;
  double limit;

  [[nodiscard]] double value() const { return output == 0 ? 0 : output / baseline; }
};

}  // namespace

Rule rule_for_type(ElementType type, double accumulation) {
  if (type.is_integer()) return rule_for_tolerances(0, 0);
  const TypeLimits& limits = *std::ranges::find(type_limits, type, &TypeLimits::type);
  const int power = limits.tolerance + (accumulation >= long_accumulation ? 1 : 0);
  const double tolerance = std::ldexp(1, power);
  return {{.relative = tolerance, .least = tolerance},
          std::ldexp(1, limits.bias),
          fmt::format("2^{} * max(1, |golden|)", power)};
}

Rule rule_for_tolerances(double atol, double rtol) {
  return {
      {.absolute = atol, .relative = rtol},
      std::nullopt,
      rtol == 0 ? fmt::format("{:g}", atol) : fmt::format("{:g} + {:g} * |golden|", atol, rtol)};
}

Judgement judge(const Rule& rule, const Measures& measures, uint64_t count) {
  const std::string elements = counted(static_cast<int64_t>(count), "element", "elements");
  if (const uint64_t beyond = measures.excess.beyond; beyond > 0) {
    return {false, fmt::format("{} of {} {} off by more than {}", beyond, elements,
                               beyond == 1 ? "is" : "are", rule.description)};
  }
  const double bias = measures.excess.share_sum * rule.tolerance.least / static_cast<double>(count);
  if (rule.bias_limit && std::abs(bias) > *rule.bias_limit) {
    return {false, fmt::format("the errors lean one way: their mean is {:.3g}, past {:.3g}", bias,
                               *rule.bias_limit)};
  }
  if (measures.worst.empty()) return {true, elements + ", exactly right"};
  return {true, fmt::format("{} within {}", elements, rule.description)};
}

Judgement judge_by_baseline(const Measures& measures) {
  const Spread& output = measures.output;
  const Spread& baseline = measures.baseline;
  // Where the golden is nearly zero any baseline has huge relative errors, and a few wrong elements
  // hardly move a mean. Only the last ratio sees them.
  const std::array ratios{
      Ratio{"largest relative error", output.largest_relative, baseline.largest_relative, 10},
      Ratio{"mean relative error", output.relative_sum, baseline.relative_sum, 2},
      Ratio{"RMS error", std::sqrt(output.square_sum), std::sqrt(baseline.square_sum), 2},
      Ratio{"largest error", output.largest, baseline.largest, 10}};
  for (const Ratio& ratio : ratios) {
    if (ratio.value() <= ratio.limit) continue;
    if (ratio.baseline == 0) return {false, "the baseline is exact"};
    return {false, fmt::format("the {} is {:.3g} times the baseline's, past {}", ratio.name,
                               ratio.value(), ratio.limit)};
  }
  return {true, fmt::format("as accurate as the baseline, with {:.3g} times its RMS error",
                            ratios[2].value())};
}

}  // namespace accelkit::tune::verify
