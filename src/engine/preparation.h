// What is done to each rank between its reader and a report.
#pragma once

#include "engine/filter.h"
#include "engine/scaling.h"

namespace accelkit {

struct KernelNaming {
  KernelSpelling spelling = KernelSpelling::demangled;
  bool with_range = false;  // "range/kernel"

  // Reports shorten kernels' names unless the user has chosen a naming.
  [[nodiscard]] bool is_default() const {
    return spelling == KernelSpelling::demangled && !with_range;
  }
};

// What the user chose for all reports of one command.
struct ReportOptions {
  Filter filter;
  std::string communication_pattern;  // a regular expression for more kernels that communicate
  std::string step_range;             // the range that marks a step; empty to guess
  std::string device_limits;          // the path of the user's table of devices' peak rates, if any
  // Whether ranges lose the ids that PyTorch's emit_nvtx() appends, so that they group by operator.
  bool drops_call_ids = false;
  std::vector<Scaling> scalings = {};  // for what_if
  // Queries and exports give the samples as they were recorded, and not aligned.
  bool keeps_raw_samples = false;
};

// Marks the kernels that communicate, credits events to stacks and operators, aligns the samples,
// renames kernels and ranges as the user asked, and applies the filter. It does only what the
// report's needs call for.
class Preparation {
 public:
  Preparation(const Needs& wanted, const ReportOptions& options, KernelNaming naming);

  // What to read: the report's columns, and those that the preparation uses.
  [[nodiscard]] const Needs& needs() const { return needs_; }

  // Throws Error if the filter names a range that the rank lacks.
  void apply(StoredTrace& trace) const;

 private:
  const ReportOptions& options_;
  Needs wanted_;
  Needs needs_;
  bool names_work_;
  bool prefixes_kernels_;
  bool marks_communication_;
  bool aligns_samples_;
};

}  // namespace accelkit
