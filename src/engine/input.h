#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/document.h"
#include "engine/filter.h"
#include "model/trace.h"

namespace accelkit {

struct KernelNaming {
  KernelSpelling spelling = KernelSpelling::demangled;
  bool with_range = false;  // "range/kernel"
};

// What the user chose for all reports of one command.
struct ReportOptions {
  Filter filter;
  std::string communication_pattern;  // a regular expression for more kernels that communicate
  std::string step_range;             // the range that marks a step; empty to guess
  // Whether ranges lose the ids that PyTorch's emit_nvtx() appends, so that they group by operator.
  bool drops_call_ids = false;
};

// What a reader of the results must know: data that is lost or not included. Each is kept once.
class Warnings {
 public:
  void add(const std::string& text);
  [[nodiscard]] std::vector<std::string> list() const;
  void tell_all() const;  // on stderr

 private:
  std::vector<std::string> texts_;
  int64_t left_out_ = 0;
};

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

  // Reads one rank at a time, so that memory follows the largest rank and not the job.
  void for_each_rank(Needs needs, const std::function<void(const Trace&)>& visit) const;

  void warn(const std::string& text) const;
  void warn(const Trace& trace, const std::string& text) const;
  void warn_of_instrumentation() const;

  // A table whose rows each belong to one rank, made while it is written.
  [[nodiscard]] Document listing(std::vector<Heading> columns, const Needs& needs,
                                 std::function<void(const Trace&, const RowSink&)> list) const;
};

}  // namespace accelkit
