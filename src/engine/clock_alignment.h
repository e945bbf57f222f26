// Puts the ranks of a job on one clock: that of its first rank, whose times stay as they are.
#pragma once

#include "analysis/clocks/rank_clocks.h"
#include "engine/preparation.h"
#include "engine/warnings.h"
#include "model/job.h"

namespace accelkit {

// Nothing is read until a rank or a result is asked for. Then all ranks are read once, with the
// columns that were asked for and those of collectives, and kept as by with_ranks_kept().
// Copies share that reading. The job's files must already be divided into their ranks.
class ClockAlignment {
 public:
  // Of the options, only those that say which kernels communicate are used, so a filter changes no
  // estimate. Ranks that cannot be aligned are named in `warnings`, if that is given.
  explicit ClockAlignment(Job job, const ReportOptions& options = {},
                          std::shared_ptr<Warnings> warnings = nullptr);

  // The job with readers that give corrected times. A job that has one rank, or that shares a
  // clock, comes back as it is.
  [[nodiscard]] Job job() const;

  // In the order of the job's ranks. If no rank has been read yet, this reads them with `needs`.
  [[nodiscard]] const std::vector<RankClock>& clocks(const Needs& needs = {}) const;

  // The earliest corrected time of any rank, for the columns of `needs`.
  [[nodiscard]] int64_t earliest_time(const Needs& needs) const;

  // Each of these returns a sentence, or nothing if there is nothing to say: on the ranks that were
  // aligned and the largest error, and on those that were not.
  [[nodiscard]] std::string describe_aligned() const;
  [[nodiscard]] std::string describe_unaligned() const;

 private:
  class Survey;
  std::shared_ptr<Survey> survey_;
};

// Short for ClockAlignment(...).job().
Job with_clocks_aligned(Job job, const ReportOptions& options = {},
                        std::shared_ptr<Warnings> warnings = nullptr);

}  // namespace accelkit
