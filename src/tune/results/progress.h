#pragma once

#include <chrono>
#include <functional>
#include <set>

#include "base/status_line.h"
#include "tune/journal/journal.h"
#include "tune/spec/spec.h"

namespace accelkit::tune {

enum class Verbosity {
  quiet,
  failures,  // Prints the first failure of each kind and, on a terminal, a status line.
  lines,     // Also prints each trial's result.
};

// Returns a text such as "tile=16 unroll=2", with the parameters in the spec's order.
std::string spelled(const Spec& spec, const Bindings& parameters);

// Reports the tuning's progress on stderr.
class Progress {
 public:
  // `end` is when the tuning's time limit ends, if it has one.
  Progress(const Spec& spec, Verbosity verbosity,
           std::optional<std::chrono::steady_clock::time_point> end);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear_status(); }

  void begin_case(size_t index);
  void expect_trials(size_t trials) { trials_ = trials; }
  void note_builds(size_t count, std::chrono::duration<double> duration);
  void note(const Entry& entry, bool is_new);
  void note_for_cover(size_t case_index, const Entry& entry, bool is_chosen);

  [[nodiscard]] std::optional<double> best() const { return best_; }

 private:
  [[nodiscard]] double seconds_left() const;
  [[nodiscard]] std::string line() const;
  void show(const Entry& entry, const std::function<std::string()>& status);

  const Spec& spec_;
  Verbosity verbosity_;
  std::optional<std::chrono::steady_clock::time_point> end_;
  Quantity quantity_;
  std::set<Outcome> told_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::chrono::steady_clock::time_point shown_at_;
  double new_runs_ = 0;
  // Builds come in batches, so their time is not spread evenly over the trials so far.
  double build_seconds_ = 0;
  size_t builds_ = 0;
  size_t built_ahead_ = 0;
  size_t case_ = 0;
  size_t trials_ = 0;
  size_t tried_ = 0;
  size_t final_runs_ = 0;
  bool is_in_finals_ = false;
  std::optional<double> best_;
  Bindings best_parameters_;
};

}  // namespace accelkit::tune
