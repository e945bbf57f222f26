#include "cli/report_view.h"

#include "readers/reader.h"

namespace accelkit {

std::vector<Job> jobs_for(const ReportChoice& choice, std::vector<Job> jobs) {
  if (!choice.report->nsys_title.empty()) return jobs;
  for (Job& job : jobs) job = with_files_divided(std::move(job));
  return jobs;
}

ReportOptions options_for(const ReportChoice& choice, ReportOptions options) {
  const Report& report = *choice.report;
  const std::string name = choice.spelled.substr(0, choice.spelled.find(':'));
  options.drops_call_ids =
      report.nsys_title.empty() || (name != report.name && name != report.old_name);
  return options;
}

}  // namespace accelkit
