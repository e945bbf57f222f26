#pragma once

#include "tune/meter.h"
#include "tune/step.h"

namespace accelkit::tune {

struct Repetition {
  int warmup = 0;
  int repeats = 1;
  std::optional<double> best = {};  // so far; what is far behind it is not repeated
};

// Builds, runs, measures and verifies configurations.
class Runner {
 public:
  // `folder` is the tuning's own, as an absolute path. Throws Error.
  Runner(const Spec& spec, std::string folder, const HeldSignals& signals);

  // Runs the case's `prepare` step if need be, and adds {case_dir}. Throws Error if that fails.
  void prepare(Bindings& bindings);

  // A failure of the program is an outcome; one of ours is an Error.
  Trial run(Bindings bindings, const Repetition& repetition);

 private:
  struct Run;

  [[nodiscard]] std::vector<Launch> launches(const Run& run) const;
  Trial execute(Run& run) const;
  [[nodiscard]] Trial verify_one(const Verification& verification, const Bindings& bindings) const;
  Trial verify(const Run& run) const;
  Trial run_once(Bindings bindings, bool is_measured) const;
  [[nodiscard]] Trial failure(Outcome outcome, const std::string& detail,
                              const std::string& log) const;

  const Spec& spec_;
  std::string folder_;
  const HeldSignals& signals_;
  Meter meter_;
  Step prepare_;
  Step build_;
  std::vector<Launch> local_ranks_;  // with their placement and thread counts
};

}  // namespace accelkit::tune
