#include "reports/findings/examiner.h"
#include "reports/report.h"

namespace accelkit {
namespace {

Document make(const Input& input) {
  Examiner examiner(input);
  input.for_each_rank(Examiner::needs(), [&](const Trace& trace) { examiner.add(trace); });
  Document document{{}, {examiner.finish(std::numeric_limits<size_t>::max())}};
  if (*input.is_instrumented) input.warn_of_instrumentation();
  if (!examiner.window().empty()) document.lead.push_back(examiner.window());
  if (document.tables[0].as_text.empty()) document.lead.push_back(examiner.all_clear());
  return document;
}

}  // namespace

const Report findings{.name = "findings",
                      .short_name = "findings",
                      .title = "Problems, by what they cost, and what to change",
                      .make = make};

}  // namespace accelkit
