#include "tune/verify/check.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tune/verify/settings.h"

namespace accelkit::tune {
namespace verify {
namespace {

// A guess at the golden's type is only as good as the output's size. An output that stopped halfway
// also has the size that suggests a wider golden, but it matches the golden's start in its own
// type.
void refuse_output_cut_short(const Operands& operands, const Tolerance& tolerance) {
  const Tensor& output = operands.output;
  for (uint64_t count = 0; count < output.count();) {
    count = std::min(output.count(), std::max(block_length, 16 * count));
    const Measures measures =
        scan({output.as_raw(output.type(), count), operands.golden.as_raw(output.type(), count)},
             tolerance);
    if (measures.excess.beyond + measures.not_finite.total() > 0) return;
  }
  const ElementType wider = operands.golden.type();
  throw WrongOutput(
      "wrong size: {} matches only the first 1/{} of {}; if that holds {}, give its "
      "golden dtype",
      output.path(), wider.bytes / output.type().bytes, operands.golden.path(), wider.name());
}

// Describes the fault, or returns nothing if every element has an error that can be measured.
std::optional<std::string> not_finite_fault(const Operands& operands, const NotFinite& counts) {
  const uint64_t count = operands.output.count();
  if (counts.golden > 0 && operands.golden_type_is_guessed)
    return "the output has the wrong size, or the golden has NaN";
  if (counts.golden > 0) {
    throw Error("{}: as {}, it has NaN in {} of {} elements, which no output can be held to",
                operands.golden.path(), operands.golden.type().name(), counts.golden, count);
  }
  if (counts.baseline > 0) {
    throw Error(
        "{}: as {}, it has NaN or Inf that the golden has not, or lacks the golden's Inf, in {} of "
        "{} elements",
        operands.baseline->path(), operands.baseline->type().name(), counts.baseline, count);
  }
  if (counts.output > 0)
    return fmt::format("NaN or Inf in {} of {} elements", counts.output, count);
  if (counts.missed == 0) return std::nullopt;
  return fmt::format("the golden is infinite and the output is not, in {} of {} elements",
                     counts.missed, count);
}

Judgement judge_all(const Operands& operands, const Rule& rule, const Measures& measures) {
  using enum Judgement::Result;
  if (auto fault = not_finite_fault(operands, measures.not_finite)) return {failed, *fault};
  if (rule.tolerance.precision && measures.variation.largest_magnitude() < 0)
    throw Error("{}: all its values are infinite, so it proves nothing", operands.golden.path());

  Judgement by_rule = judge(rule, measures, operands.output);
  if (by_rule.result == undecided && !operands.baseline)
    throw Error("{}: {}; give an rtol and an atol", operands.golden.path(), by_rule.reason);
  if (by_rule.passed() || !operands.baseline) return by_rule;
  Judgement by_baseline = judge_by_baseline(measures);
  if (by_baseline.passed() || by_rule.result == undecided) return by_baseline;
  return {failed, by_rule.reason + ", and " + by_baseline.reason};
}

// Values are formatted here, since a table's fixed decimals would hide the digits that differ.
std::string format_part(long double value, ElementType type) {
  if (type.is_integer()) return fmt::format("{:.0f}", value);
  if (type == fp64) return fmt::format("{}", static_cast<double>(value));
  return fmt::format("{}", static_cast<float>(value));
}

std::string format_value(std::complex<long double> value, ElementType type) {
  if (!type.is_complex()) return format_part(value.real(), type);
  return fmt::format("({}{}{}j)", format_part(value.real(), type.part()),
                     std::signbit(value.imag()) ? "" : "+", format_part(value.imag(), type.part()));
}

Document worst_table(const Operands& operands, const std::vector<Element>& worst) {
  const Shape& shape =
      operands.output.shape().size() > 1 ? operands.output.shape() : operands.golden.shape();
  std::vector<Row> rows;
  for (const Element& element : worst) {
    Shape place = shape.size() > 1 ? coordinates_of(element.index, shape) : Shape{element.index};
    if (operands.are_transposed) std::ranges::reverse(place);
    const std::complex<long double> difference = element.output - element.golden;
    const long double error =
        operands.output.type().is_complex() ? std::abs(difference) : difference.real();
    rows.push_back({fmt::format("[{}]", fmt::join(place, ", ")),
                    format_value(element.output, operands.output.type()),
                    format_value(element.golden, operands.golden.type()),
                    fmt::format("{:.3g}", static_cast<double>(error)),
                    fmt::format("{:.3g}", std::isinf(element.allowed) ? 0 : element.allowed)});
  }
  return document_of({{"Element", Unit::text}, {"Output"}, {"Golden"}, {"Error"}, {"Allowed"}},
                     stored_rows(std::move(rows)));
}

Verdict compare(const Settings& settings) {
  const Operands operands = open_operands(settings.files);
  const Rule rule = settings.rule(operands.output.type());
  if (operands.golden_type_is_guessed) refuse_output_cut_short(operands, rule.tolerance);
  const Measures measures = scan(operands, rule.tolerance);
  Judgement judgement = judge_all(operands, rule, measures);
  if (operands.golden_type_is_guessed)
    judgement.reason +=
        fmt::format(" (by its size, the golden is {})", operands.golden.type().name());
  return {judgement.passed(), judgement.reason, worst_table(operands, measures.worst)};
}

}  // namespace
}  // namespace verify

Verdict check(const CheckSettings& settings) {
  try {
    return verify::compare(verify::parse_settings(settings));
  } catch (const verify::WrongOutput& wrong) {
    return {false, wrong.what()};
  }
}

}  // namespace accelkit::tune
