#pragma once

#include "reports/findings/rule_runner.h"
#include "reports/incidents/incident.h"
#include "reports/step_summary.h"
#include "reports/time_totals.h"

namespace accelkit {

struct Overview {
  TimeTotals totals;
  StepSummary steps;
  Document document;  // the headline and all tables but the findings
  Findings findings;
  std::optional<Incident> incident;  // The document begins with its sentences.
};

// For a caller that wants more from each rank, without reading it again. The scan is as for
// Input::scan_ranks(), and gets the timeline that the rules saw, or null.
struct FurtherPass {
  Needs needs;
  std::function<Input::Merge(StoredTrace&, const Timeline*)> scan;
};

// Under default options and without a further pass, it uses the ranks' stored results.
Overview make_overview(const Input& input, const OverviewSize& size,
                       const FurtherPass& further = {});

// Reduces a job's only rank to the result that make_overview() needs of it, in a job of `job_size`
// ranks. Returns nothing for a rank that the overview must read itself, such as one that has
// losses.
std::optional<std::string> overview_to_store(const Job& one_rank, int64_t job_size);

}  // namespace accelkit
