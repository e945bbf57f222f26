#pragma once

#include "reports/report.h"

namespace accelkit {

// Gives the reports of one command their jobs, so that each rank is read once for them all.
class SharedReading {
 public:
  struct Use {
    ReportChoice choice;
    bool is_page = false;
  };

  // The jobs' Nsight files must have been kept whole.
  SharedReading(const std::vector<Job>& jobs, std::span<const Use> uses,
                const ReportOptions& options);

  [[nodiscard]] const std::vector<Job>& jobs_for(const ReportChoice& choice) const {
    return needs_ranks(*choice.report) ? divided_ : whole_;
  }

 private:
  // The reports that nsys has read an Nsight file as one, unless they have a column of ranks. The
  // others divide it into ranks.
  static bool needs_ranks(const Report& report) {
    return report.nsys_title.empty() || &report == &mpi_event_listing;
  }

  std::vector<Job> whole_;
  std::vector<Job> divided_;
};

// The options as one report sees them. Under nsys's own name for it, ranges keep their call ids.
ReportOptions options_for(const ReportChoice& choice, ReportOptions options);

}  // namespace accelkit
