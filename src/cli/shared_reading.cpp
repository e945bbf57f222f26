#include "cli/shared_reading.h"

#include "base/error.h"
#include "engine/kept_ranks.h"
#include "readers/reader.h"
#include "reports/page/job_page.h"

namespace accelkit {
namespace {

// A report asks for the same columns whatever a job holds, so running it on an empty rank tells
// them.
void add_needs(const SharedReading::Use& use, const ReportOptions& options,
               std::optional<Needs>& all) {
  const Job empty{.ranks = {[&](const Needs& needs) {
                    all = all ? joint_needs(*all, needs) : needs;
                    return StoredTrace(needs);
                  }}};
  const auto unheard = std::make_shared<Warnings>();
  try {
    if (use.is_page) {
      make_page(use.choice, {empty}, options, unheard);
      return;
    }
    for (const Table& table : make_report(use.choice, {empty}, options, unheard).tables)
      table.rows([](const Row&) {});
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): A filter's range is not in that rank.
  }
}

}  // namespace

SharedReading::SharedReading(const std::vector<Job>& jobs, std::span<const Use> uses,
                             const ReportOptions& options) {
  std::optional<Needs> needs;
  if (uses.size() > 1) {
    for (const Use& use : uses) add_needs(use, options_for(use.choice, options), needs);
  }
  const auto shared = [&](Job job) { return needs ? with_ranks_kept(std::move(job), needs) : job; };
  const bool divides =
      std::ranges::any_of(uses, [](const Use& use) { return needs_ranks(*use.choice.report); });
  for (const Job& job : jobs) {
    whole_.push_back(shared(job));
    const Job divided = divides ? with_files_divided(job) : job;
    divided_.push_back(divided.ranks.size() == job.ranks.size() ? whole_.back() : shared(divided));
  }
}

ReportOptions options_for(const ReportChoice& choice, ReportOptions options) {
  const Report& report = *choice.report;
  const std::string name = choice.spelled.substr(0, choice.spelled.find(':'));
  options.drops_call_ids =
      report.nsys_title.empty() || (name != report.name && name != report.old_name);
  return options;
}

}  // namespace accelkit
