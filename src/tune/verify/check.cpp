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
void refuse_output_cut_short(const Operands& operands, Tolerance tolerance) {
  const Tensor& output = operands.output;
  for (uint64_t count = 0; count < output.count();) {
    count = std::min(output.count(), std::max(block_length, 16 * count));
    const Measures measures =
        scan({output.as_raw(output.type(), count), operands.golden.as_raw(output.type(), count)},
             tolerance);
    if (measures.excess.beyond + measures.not_finite.output + measures.not_finite.golden > 0)
      return;
  }
  const ElementType wider = operands.golden.type();
  throw WrongOutput(
      "wrong size: {} matches only the first 1/{} of {}; if that holds {}, give its "
      "golden dtype",
      output.path(), wider.bytes / output.type().bytes, operands.golden.path(), wider.name());
}

void require_finite(const Tensor& tensor, uint64_t not_finite) {
  if (not_finite == 0) return;
  throw Error("{}: as {}, it has NaN or Inf in {} of {} elements, which no output can be held to",
              tensor.path(), tensor.type().name(), not_finite, tensor.count());
}

Judgement judge_all(const Operands& operands, const Rule& rule, const Measures& measures) {
  const uint64_t count = operands.output.count();
  const NotFinite& not_finite = measures.not_finite;
  if (not_finite.golden > 0 && operands.golden_type_is_guessed)
    return {false, "the output has the wrong size, or the golden has NaN or Inf"};
  require_finite(operands.golden, not_finite.golden);
  if (operands.baseline) require_finite(*operands.baseline, not_finite.baseline);
  if (not_finite.output > 0)
    return {false, fmt::format("NaN or Inf in {} of {} elements", not_finite.output, count)};

  Judgement by_rule = judge(rule, measures, count);
  if (by_rule.passed && !measures.worst.empty() && measures.excess.faint_lead > 0) {
    if (operands.baseline) return judge_by_baseline(measures);
    throw Error(
        "{}: most of its values are so small that even zeros are within {}; give an rtol and an "
        "atol",
        operands.golden.path(), rule.description);
  }
  if (by_rule.passed || !operands.baseline) return by_rule;
  Judgement by_baseline = judge_by_baseline(measures);
  if (by_baseline.passed) return by_baseline;
  return {false, by_rule.reason + ", and " + by_baseline.reason};
}

// As text, since a table's fixed decimals would hide the digits that differ.
std::string format_value(long double value, ElementType type) {
  if (type.is_integer()) return fmt::format("{:.0f}", value);
  if (type == fp64) return fmt::format("{}", static_cast<double>(value));
  return fmt::format("{}", static_cast<float>(value));
}

Document worst_table(const Operands& operands, Tolerance tolerance,
                     const std::vector<Element>& worst) {
  const Shape& shape =
      operands.output.shape().size() > 1 ? operands.output.shape() : operands.golden.shape();
  std::vector<Row> rows;
  for (const Element& element : worst) {
    const Shape place =
        shape.size() > 1 ? coordinates_of(element.index, shape) : Shape{element.index};
    rows.push_back({fmt::format("[{}]", fmt::join(place, ", ")),
                    format_value(element.output, operands.output.type()),
                    format_value(element.golden, operands.golden.type()),
                    fmt::format("{:.3g}", static_cast<double>(element.output - element.golden)),
                    fmt::format("{:.3g}", tolerance.at(static_cast<double>(element.golden)))});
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
  return {judgement.passed, judgement.reason,
          worst_table(operands, rule.tolerance, measures.worst)};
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
