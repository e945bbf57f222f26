#pragma once

#include <functional>

#include "base/held_signals.h"
#include "tune/journal/journal.h"

namespace accelkit::tune {

// Runs up to `room` trials at once, each in a process of its own, which adopts only that trial's
// orphans. If `room` is 1, trials run in this process.
class Workers {
 public:
  // `done` gets each trial as it ends. `folder` is for scratch files.
  Workers(size_t room, std::string folder, const HeldSignals& signals,
          std::function<void(Entry)> done);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  // Starts a trial, and returns when there is room for another.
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
