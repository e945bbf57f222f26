#pragma once

#include "tune/trials/meter.h"
#include "tune/trials/step.h"

namespace accelkit::tune {

struct Repetition {
  int warmup = 0;
  int repeats = 1;
  // The best value so far. A trial that is far behind it is not repeated.
  std::optional<double> best = {};
};

// Returns the last lines of a failed trial's output, if the tuning's folder has them.
std::string kept_output(const std::string& folder, const Trial& trial);

// Builds, runs, measures and verifies configurations.
class Runner {
 public:
  // `folder` is the tuning's own, as an absolute path. Throws Error.
  Runner(const Spec& spec, std::string folder, const HeldSignals& signals);

  // Runs the case's `prepare` step if need be, and adds {case_dir}. Throws Error if that fails.
  void prepare(Bindings& bindings);

  // Returns whether the configuration's build now produces other files than when it first ran.
  bool has_build_changed(Bindings bindings);

  // A failure of the program is returned as the trial's outcome. A failure of tune, or a full disk,
  // throws Error.
  Trial run(Bindings bindings, const Repetition& repetition);

 private:
  struct Run;

  [[nodiscard]] std::vector<Launch> launches(const Run& run) const;
  Trial execute(Run& run) const;
  Trial verify_one(const Verification& verification, const Bindings& bindings, Run& run) const;
  Trial verify(Run& run) const;
  Trial judge(Run& run, bool is_measured) const;
  Trial run_once(Run& run, bool is_measured) const;
  [[nodiscard]] Trial run_reliably(const Bindings& bindings, bool is_measured) const;
  [[nodiscard]] Trial failure(Outcome outcome, const std::string& detail,
                              const std::string& log) const;

  const Spec& spec_;
  std::string folder_;
  const HeldSignals& signals_;
  Meter meter_;
  Step prepare_;
  Step build_;
  std::vector<Launch> local_ranks_;  // Each has only its placement and its thread counts.
};

}  // namespace accelkit::tune
