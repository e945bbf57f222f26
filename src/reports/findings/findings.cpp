#include "reports/findings/examiner.h"
#include "reports/report.h"

namespace accelkit {
namespace {

Document make(const Input& input) {
  Examiner examiner(input);
  input.for_each_rank(Examiner::needs(), [&](const Trace& trace) {
    examiner.add({trace, nullptr, [&](const std::string& text) { input.warn(trace, text); }});
  });
  return {{}, {examiner.finish(std::numeric_limits<size_t>::max())}};
}

}  // namespace

const Report findings{.name = "findings",
                      .short_name = "findings",
                      .title = "Problems, by what they cost, and what to change",
                      .make = make};

}  // namespace accelkit
