#pragma once

#include <chrono>
#include <set>

#include "base/status_line.h"
#include "tune/journal/journal.h"
#include "tune/spec/spec.h"

namespace accelkit::tune {

enum class Verbosity {
  quiet,
  failures,  // Prints the first failure of each kind and, on a terminal, a status line.
  lines,     // Also prints a line for each trial.
};

// Returns a text such as "tile=16 unroll=2", with the parameters in the spec's order.
std::string spelled(const Spec& spec, const Bindings& parameters);

// Formats a time with a suitable unit, or a program's own number without one.
std::string readable_value(const Measure& measure, double value);

// Reports the tuning's progress on stderr.
class Progress {
 public:
  Progress(const Spec& spec, Verbosity verbosity);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear_status(); }

  void begin_case(size_t index, size_t trials);
  void note(const Entry& entry, bool is_new);

  [[nodiscard]] std::optional<double> best() const { return best_; }

 private:
  [[nodiscard]] std::string line() const;

  const Spec& spec_;
  Verbosity verbosity_;
  std::set<Outcome> told_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::chrono::steady_clock::time_point shown_at_;
  double new_runs_ = 0;
  size_t case_ = 0;
  size_t trials_ = 0;
  size_t tried_ = 0;
  size_t final_runs_ = 0;
  std::optional<double> best_;
  std::string best_name_;
};

}  // namespace accelkit::tune
