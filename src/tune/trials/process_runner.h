#pragma once

#include "tune/trials/launches.h"
#include "tune/trials/meter.h"
#include "tune/trials/runner.h"

namespace accelkit::tune {

// Starts the program anew for every run.
class ProcessRunner : public Runner {
 public:
  explicit ProcessRunner(const Workplace& workplace);

 private:
  struct Run;

  Trial measure(Bindings bindings, const Repetition& repetition) override;
  Trial execute(Run& run) const;
  Trial judge(Run& run, bool is_measured) const;
  Trial run_once(Run& run, bool is_measured) const;
  [[nodiscard]] Trial run_reliably(const Bindings& bindings, bool is_measured) const;

  Meter meter_;
  Launches launches_;
};

}  // namespace accelkit::tune
