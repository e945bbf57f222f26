#include "tune/results/progress.h"

#include <algorithm>

#include "base/error.h"
#include "base/message.h"
#include "base/text.h"
#include "tune/results/quantity.h"
#include "tune/results/standings.h"

namespace accelkit::tune {
namespace {

using Clock = std::chrono::steady_clock;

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

Progress::Progress(const Spec& spec, Verbosity verbosity, std::optional<Clock::time_point> end)
    : spec_(spec), verbosity_(verbosity), end_(end), quantity_(quantity_of(spec)) {}

void Progress::begin_case(size_t index) {
  case_ = index;
  tried_ = final_runs_ = 0;
  best_.reset();
}

void Progress::note_builds(size_t count, std::chrono::duration<double> duration) {
  build_seconds_ += duration.count();
  builds_ += count;
  built_ahead_ = count;
}

double Progress::seconds_left() const {
  const size_t cases = spec_.cases.rows.size();
  const size_t trial_runs = spec_.measure.warmup + spec_.measure.repeats;
  const size_t case_runs =
      trials_ * trial_runs + std::min<size_t>(usual_finalists, trials_) * spec_.measure.finals;
  const size_t runs_left =
      (cases - case_) * case_runs - std::min(case_runs, tried_ * trial_runs + final_runs_);
  const size_t builds_left = (cases - case_) * trials_ - std::min(trials_, tried_ + built_ahead_);
  const double run_seconds =
      std::chrono::duration<double>(Clock::now() - start_).count() - build_seconds_;
  return run_seconds / new_runs_ * static_cast<double>(runs_left) +
         build_seconds_ * static_cast<double>(builds_left) /
             static_cast<double>(std::max<size_t>(builds_, 1));
}

std::string Progress::line() const {
  const size_t cases = spec_.cases.rows.size();
  double seconds = seconds_left();
  std::string trial = fmt::format("trial {} of {}", tried_, trials_);
  if (const double left =
          end_ ? std::chrono::duration<double>(*end_ - Clock::now()).count() : seconds;
      left < seconds) {
    seconds = std::max(0.0, left);
    trial = fmt::format("trial {}", tried_);
  }
  return fmt::format("{}{}, {} left",
                     cases > 1 ? fmt::format("case {} of {}, ", case_ + 1, cases) : "",
                     is_in_finals_ ? "finalists" : trial, rough_time(seconds));
}

void Progress::note(const Entry& entry, bool is_new) {
  const Trial& trial = entry.trial;
  ++(entry.final.empty() ? tried_ : final_runs_);
  if (built_ahead_ > 0) --built_ahead_;
  is_in_finals_ = !entry.final.empty();
  quantity_ = trial.quantity.value_or(quantity_);
  if (trial.ok() && entry.final.empty() &&
      (!best_ || (trial.median() > *best_) == spec_.measure.maximize)) {
    best_ = trial.median();
    best_parameters_ = entry.parameters;
  }
  if (!is_new || verbosity_ == Verbosity::quiet) return;
  new_runs_ += entry.final.empty() ? spec_.measure.warmup + spec_.measure.repeats : 1;
  show(entry, [&] {
    if (!best_ || verbosity_ == Verbosity::lines) return line();
    return fmt::format("{}; best {} with {}", line(), readable_value(quantity_, *best_),
                       spelled(spec_, best_parameters_));
  });
}

void Progress::note_for_cover(size_t case_index, const Entry& entry, bool is_chosen) {
  if (verbosity_ == Verbosity::quiet) return;
  show(entry, [&] {
    return fmt::format("{} the cover, case {} of {}", is_chosen ? "checking" : "choosing",
                       case_index + 1, spec_.cases.rows.size());
  });
}

void Progress::show(const Entry& entry, const std::function<std::string()>& status) {
  const Trial& trial = entry.trial;
  const auto result = [&] {
    return fmt::format("{}: {}", spelled(spec_, entry.parameters),
                       trial.ok() ? readable_value(quantity_, trial.median())
                                  : fmt::format("{}: {}", name_of(trial.outcome), trial.detail));
  };
  if (verbosity_ == Verbosity::lines) return tell(fmt::format("{}; {}", status(), result()));
  if (!trial.ok() && told_.insert(trial.outcome).second) tell(result());
  if (Clock::now() - shown_at_ < std::chrono::milliseconds(50)) return;
  show_status(status());
  shown_at_ = Clock::now();
}

}  // namespace accelkit::tune
