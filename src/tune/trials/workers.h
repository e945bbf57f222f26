#pragma once

#include <functional>

#include "base/held_signals.h"
#include "tune/journal/journal.h"

namespace accelkit::tune {

// Runs trials side by side, each in a process of its own, which adopts only that trial's orphans.
// With room for one, it runs them in this process.
class Workers {
 public:
  // `done` gets each trial as it ends. `folder` is for scratch files.
  Workers(size_t room, std::string folder, const HeldSignals& signals,
          std::function<void(Entry)> done);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  // Returns when there is room for another.
  void start(const std::function<Entry()>& trial);
  void finish();

 private:
  void wait_for_one();
  [[nodiscard]] std::string answer_file(pid_t worker) const;

  size_t room_;
  size_t running_ = 0;
  std::string folder_;
  const HeldSignals& signals_;
  std::function<void(Entry)> done_;
};

}  // namespace accelkit::tune
