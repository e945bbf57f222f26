#include "tune/verify/rules.h"

#include "base/units.h"

namespace accelkit::tune::verify {
namespace {

using enum Judgement::Result;

// The tolerance and the bias are powers of two. Those for 16 and 32 bits are what CANN's operators
// are held to; fp64 continues fp32's pattern of half the significand, and an eighth of that.
//
// GPUs may flush subnormal numbers to zero, except fp16's, which are common. Sums of 16-bit numbers
// are kept in fp32. The resolution is two units in the last place for 16 bits, where results are
// rounded once, and sixteen for the types in which they are computed.
struct TypeLimits {
  ElementType type;
  int tolerance;
  int bias;
  Precision precision;
};
constexpr std::array type_limits{TypeLimits{fp16, -8, -10, {0x1p-23, 0x1p-16, 0x1p-9}},
                                 TypeLimits{bf16, -7, -7, {0x1p-126, 0x1p-16, 0x1p-6}},
                                 TypeLimits{fp32, -11, -14, {0x1p-126, 0x1p-16, 0x1p-19}},
                                 TypeLimits{fp64, -26, -29, {0x1p-1022, 0x1p-40, 0x1p-48}}};
constexpr double long_accumulation = 2048;

struct Ratio {
  const char* name;
  double output;
  double baseline;
  double limit;

  [[nodiscard]] double value() const { return output == 0 ? 0 : output / baseline; }
};

Judgement judge_beyond(const Rule& rule, const Measures& measures, const std::string& elements) {
  const uint64_t beyond = measures.excess.beyond;
  std::string reason = fmt::format("{} of {} {} off by more than {}", beyond, elements,
                                   beyond == 1 ? "is" : "are", rule.description);
  if (!rule.tolerance.has_local_scale()) return {failed, reason};
  const Variation& variation = measures.variation;
  if (variation.nonzero == 0) return {undecided, "its zeros give no scale for a tolerance"};
  if (variation.largest_error <=
      rule.tolerance.precision->sum_noise * variation.largest_magnitude()) {
    reason += fmt::format(
        "; if errors of {:.2g} are only the rounding of its largest values, give an atol",
        variation.largest_error);
  }
  return {failed, reason};
}

// Looks for a reason to doubt an output whose errors are all within the type's tolerance. Returns
// nothing if there is none.
std::optional<Judgement> doubt_about(const Rule& rule, const Variation& variation,
                                     ElementType type) {
  if (4 * variation.unresolved > variation.nonzero) {
    return Judgement{undecided,
                     fmt::format("many of its values are so small that even zeros are within {}",
                                 rule.description)};
  }
  if (!rule.tolerance.has_local_scale()) return std::nullopt;
  Judgement flattened{
      failed,
      fmt::format("the errors are within {}, but as large as the differences between the golden's "
                  "values; if those are only noise, give an rtol",
                  rule.description)};
  constexpr uint64_t least_sample = 16;
  if (variation.steps >= least_sample && 2 * variation.lost_steps > variation.steps)
    return flattened;

  // Any constant is off by at least half of the golden's range. A range of a few roundings of fp32,
  // or of fp64 for an fp64 output, is that of a constant golden.
  const double range = variation.range(type.is_complex());
  const double magnitude = variation.largest_magnitude();
  if (variation.largest_error <= range / 4 ||
      range <= (type.part() == fp64 ? 0x1p-50 : 0x1p-21) * magnitude)
    return std::nullopt;
  const Precision& precision = *rule.tolerance.precision;
  if (variation.largest_error > precision.resolution * magnitude + precision.underflow)
    return flattened;
  return Judgement{undecided,
                   fmt::format("its values span only {:.3g}, so that in {} a constant is about as "
                               "near to them as a right output",
                               range, type.name())};
}

}  // namespace

Rule rule_for_type(ElementType type, double accumulation, std::optional<double> scale) {
  if (type.is_integer()) return rule_for_tolerances(0, 0);
  const TypeLimits& limits = *std::ranges::find(type_limits, type.part(), &TypeLimits::type);
  // CANN allows bf16 one unit in the last place. A normalisation that rounds three times needs two.
  const int slack = type == bf16 && !scale ? 1 : 0;
  const int power = limits.tolerance + slack + (accumulation >= long_accumulation ? 1 : 0);
  return {{.relative = std::ldexp(1, power), .precision = limits.precision, .fixed_scale = scale},
          std::ldexp(1, limits.bias),
          fmt::format("2^{} * max({}, |golden|)", power,
                      scale ? fmt::format("{:g}", *scale) : "local scale")};
}

Rule rule_for_tolerances(double atol, double rtol) {
  return {
      {.absolute = atol, .relative = rtol},
      std::nullopt,
      rtol == 0 ? fmt::format("{:g}", atol) : fmt::format("{:g} + {:g} * |golden|", atol, rtol)};
}

Judgement judge(const Rule& rule, const Measures& measures, const Tensor& output) {
  const std::string elements = counted(static_cast<int64_t>(output.count()), "element", "elements");
  if (measures.worst.empty()) return {passed, elements + ", exactly right"};
  if (measures.excess.beyond > 0) return judge_beyond(rule, measures, elements);
  const double bias =
      measures.excess.share_sum * rule.tolerance.relative / static_cast<double>(output.count());
  if (rule.bias_limit && std::abs(bias) > *rule.bias_limit) {
    return {failed,
            fmt::format("the errors lean one way: their mean is {:.3g} of the values, past {:.3g}",
                        bias, *rule.bias_limit)};
  }
  if (rule.tolerance.precision) {
    if (auto doubt = doubt_about(rule, measures.variation, output.type())) return *doubt;
  }
  return {passed, fmt::format("{} within {}", elements, rule.description)};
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
    if (ratio.baseline == 0) return {failed, "the baseline is exact"};
    return {failed, fmt::format("the {} is {:.3g} times the baseline's, past {}", ratio.name,
                                ratio.value(), ratio.limit)};
  }
  return {passed, fmt::format("as accurate as the baseline, with {:.3g} times its RMS error",
                              ratios[2].value())};
}

}  // namespace accelkit::tune::verify
