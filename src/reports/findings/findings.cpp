#include "reports/findings/rule_runner.h"
#include "reports/report.h"

namespace accelkit {
namespace {

Document make(const Input& input) {
  RuleRunner rules(input);
  input.for_each_rank(RuleRunner::needs(), [&](const Trace& trace) { rules.add(trace); });
  Document document{{}, {rules.finish(std::numeric_limits<size_t>::max())}};
  if (*input.is_instrumented) input.warn_of_instrumentation();
  if (!rules.window().empty()) document.lead.push_back(rules.window());
  if (document.tables[0].as_text.empty()) document.lead.push_back(rules.all_clear());
  return document;
}

}  // namespace

const Report findings{.name = "findings",
                      .short_name = "findings",
                      .title = "Problems, by what they cost, and what to change",
                      .make = make};

}  // namespace accelkit
