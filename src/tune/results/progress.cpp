#include "tune/results/progress.h"

#include <algorithm>

#include "base/error.h"
#include "base/message.h"
#include "base/text.h"
#include "base/units.h"

namespace accelkit::tune {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t usual_finalists = 4;

std::string rough_time(double seconds) {
  if (seconds < 90) return fmt::format("{:.0f} s", seconds);
  return seconds < 5400 ? fmt::format("{:.0f} min", seconds / 60)
                        : fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

std::string spelled(const Spec& spec, const Bindings& parameters) {
  std::vector<std::string> words;
  for (const Parameter& parameter : spec.parameters) {
    if (parameter.words.size() > 1)
      words.push_back(parameter.name + '=' + parameters.at(parameter.name));
  }
  return words.empty() ? "the command" : join(words, " ");
}

std::string readable_value(const Measure& measure, double value) {
  return measure.source == Measure::Source::pattern ? fmt::format("{:.4g}", value)
                                                    : readable_time(value * 1e6);
}

Progress::Progress(const Spec& spec, Verbosity verbosity) : spec_(spec), verbosity_(verbosity) {}

void Progress::begin_case(size_t index, size_t trials) {
  case_ = index;
  trials_ = trials;
  tried_ = final_runs_ = 0;
  best_.reset();
}

std::string Progress::line() const {
  const size_t cases = spec_.cases.rows.size();
  const size_t trial_runs = spec_.measure.warmup + spec_.measure.repeats;
  const size_t case_runs =
      trials_ * trial_runs + std::min(usual_finalists, trials_) * spec_.measure.finals;
  const size_t runs_left =
      (cases - case_) * case_runs - std::min(case_runs, tried_ * trial_runs + final_runs_);
  const double seconds = std::chrono::duration<double>(Clock::now() - start_).count() / new_runs_ *
                         static_cast<double>(runs_left);
  return fmt::format(
      "{}{}, {} left{}", cases > 1 ? fmt::format("case {} of {}, ", case_ + 1, cases) : "",
      tried_ < trials_ || final_runs_ == 0 ? fmt::format("trial {} of {}", tried_, trials_)
                                           : "finalists",
      rough_time(seconds),
      best_ ? fmt::format("; best {} with {}", readable_value(spec_.measure, *best_), best_name_)
            : "");
}

void Progress::note(const Entry& entry, bool is_new) {
  const Trial& trial = entry.trial;
  ++(entry.final.empty() ? tried_ : final_runs_);
  if (trial.ok() && entry.final.empty() &&
      (!best_ || (trial.median() > *best_) == spec_.measure.maximize)) {
    best_ = trial.median();
    best_name_ = spelled(spec_, entry.parameters);
  }
  if (!is_new || verbosity_ == Verbosity::quiet) return;
  new_runs_ += entry.final.empty() ? spec_.measure.warmup + spec_.measure.repeats : 1;
  if (!trial.ok() && (told_.insert(trial.outcome).second || verbosity_ == Verbosity::lines)) {
    tell(fmt::format("{}: {}: {}", spelled(spec_, entry.parameters), name_of(trial.outcome),
                     trial.detail));
  }
  if (verbosity_ == Verbosity::lines) return tell(line());
  if (Clock::now() - shown_at_ < std::chrono::milliseconds(50)) return;
  show_status(line());
  shown_at_ = Clock::now();
}

}  // namespace accelkit::tune
