#pragma once

#include <functional>
#include <optional>

#include "base/file.h"
#include "base/process.h"

namespace accelkit::tune {

// A child of this process that looks after one program or build while this process does other
// things. It adopts that program's orphans, and run_all() leaves it alone.
class Keeper {
 public:
  // `work` runs in the child, which has none of this process's own descriptors.
  explicit Keeper(const std::function<ExitStatus()>& work);
  Keeper(const Keeper&) = delete;
  Keeper& operator=(const Keeper&) = delete;
  // Interrupts the work, and waits until its processes have ended.
  ~Keeper();

  // The descriptor becomes readable when the work has ended.
  [[nodiscard]] int descriptor() const { return report_.get(); }

  // Returns what the work has returned, or nothing while it runs.
  std::optional<ExitStatus> ending();

 private:
  Descriptor report_;
  pid_t child_;
  std::optional<ExitStatus> ending_;
};

}  // namespace accelkit::tune
