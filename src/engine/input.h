#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/document.h"
#include "engine/preparation.h"
#include "engine/warnings.h"
#include "model/job.h"
#include "model/slices.h"

namespace accelkit {

// One job as a report sees it: filtered, with its kernels named as the user asked.
// Copies share the warnings, so a listing may keep one and run later.
struct Input {
  Job job;
  ReportOptions options;
  KernelNaming naming;
  std::map<std::string, int64_t> arguments;  // all that the report takes, by name
  bool show_rank = false;                    // some job in this output has several ranks
  bool show_source = false;                  // this output has several jobs
  std::shared_ptr<Warnings> warnings = std::make_shared<Warnings>();
  std::shared_ptr<bool> is_instrumented = std::make_shared<bool>();  // some rank read so far was

  // A report is a pass over the ranks, in two parts. The scan reduces one rank to a small result,
  // beside the scans of other ranks. It returns the merge, which adds that result to the job's.
  // Merges run one at a time and in order of rank, while the trace still exists.
  //
  // A scan shares nothing with the others, so it warns by adding to its trace's warnings.
  using Merge = std::function<void()>;
  using ScanRank = std::function<Merge(StoredTrace&)>;
  // Returns the merge of a rank whose result is known without reading it, or else null. It sets the
  // trace's rank and warnings.
  using Shortcut = std::function<Merge(size_t index, TraceInfo& trace)>;
  void scan_ranks(const Needs& needs, const ScanRank& scan, const Shortcut& shortcut = {}) const;

  // Visits one rank at a time with all its events in memory, for joins that reach across the run.
  void for_each_rank(const Needs& needs, const std::function<void(const Trace&)>& visit) const;

  void warn(const std::string& text) const;
  void warn(const TraceInfo& trace, const std::string& text) const;
  void warn_of_instrumentation() const;

  // These make a table whose rows each belong to one rank, while it is written. The rows come from
  // a scan of the rank, from each of its slices, or from all its events at once.
  [[nodiscard]] Document listing_of(std::vector<Heading> columns, const Needs& needs,
                                    std::function<RowSource(StoredTrace&)> rows_of) const;
  [[nodiscard]] Document listing_by_slice(
      std::vector<Heading> columns, const Needs& needs,
      std::function<void(const Slice&, const RowSink&)> list) const;
  [[nodiscard]] Document listing(std::vector<Heading> columns, const Needs& needs,
                                 std::function<void(const Trace&, const RowSink&)> list) const;
};

}  // namespace accelkit
