#include "tune/persistent/measurement.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/statistics.h"

namespace accelkit::tune {
namespace {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

// One call of a short kernel is mostly noise, so a run has as many as fill this time. Resetting the
// outputs may take far longer than a call, so the run's wall time is bounded too.
constexpr double wanted_run_ms = 2;
constexpr double wanted_final_run_ms = 10;
constexpr double longest_run_wall_ms = 50;
constexpr double most_calls = 25;

class Measurement {
 public:
  Measurement(Program& program, const Spec& spec, const Bindings& bindings, OutputChecker& checker,
              bool is_default)
      : program_(program),
        spec_(spec),
        bindings_(program.with_own(bindings)),
        checker_(checker),
        is_default_(is_default) {}

  Trial take(const Repetition& repetition) && {
    // The default's first output is the reference, which its last must then match.
    verifies_next_run_ = repetition.verifies_first_call || is_default_;
    if (start() && warm_up(repetition.warmup) && repeat(repetition) && (is_checked_ || verify()))
      trial_.ranks = program_.ranks();
    if (program_.is_alive()) program_.tell("end");
    return std::move(trial_);
  }

 private:
  // This and the methods below return whether the trial goes on.
  bool accept(Trial part) {
    if (!part.ok()) trial_ = std::move(part);
    return trial_.ok();
  }

  bool start() {
    program_.configure(bindings_, "trial");
    if (!accept(program_.await(Outcome::build_failed))) return false;
    for (int rank = 0; rank < program_.ranks(); ++rank)
      protocol::expect_ready(program_.answer(rank));
    return true;
  }

  bool verify() {
    program_.ask(
        [&](int rank) { return "save " + OutputChecker::prefix(bindings_.at("dir"), rank); });
    if (!accept(program_.await(Outcome::wrong))) return false;
    std::vector<std::vector<protocol::Output>> outputs;
    for (int rank = 0; rank < program_.ranks(); ++rank)
      outputs.push_back(protocol::parse_saved(program_.answer(rank)));
    const Trial checked = checker_.check(bindings_, outputs, is_default_);
    trial_.is_verified = checked.is_verified;
    is_checked_ = true;
    verifies_next_run_ = false;
    return accept(checked);
  }

  // Takes the worst of the ranks' medians.
  bool read_value(int calls) {
    std::vector<double> medians;
    for (int rank = 0; rank < program_.ranks(); ++rank) {
      protocol::Values values = protocol::parse_values(program_.answer(rank), calls);
      if (rank > 0 && values.quantity != quantity_)
        protocol::refuse(program_.answer(rank),
                         fmt::format("'{}' as from rank 0", name_of(quantity_)));
      quantity_ = values.quantity;
      for (const double number : values.numbers) {
        if (!std::isfinite(number))
          return accept({Outcome::no_time, fmt::format("it gave {}", number)});
      }
      medians.push_back(median(std::move(values.numbers)));
    }
    value_ = spec_.measure.maximize ? std::ranges::min(medians) : std::ranges::max(medians);
    return true;
  }

  bool run(int calls) {
    if (checker_.has_file_checks()) program_.empty_dir();
    const Clock::time_point start = Clock::now();
    program_.ask([&](int) { return fmt::format("run {}", calls); });
    is_checked_ = false;
    if (!accept(program_.await(Outcome::crashed))) return false;
    wall_ms_ = Milliseconds(Clock::now() - start).count();
    return read_value(calls) && (!verifies_next_run_ || verify());
  }

  bool warm_up(int calls) {
    while (calls-- > 0) {
      if (!run(1)) return false;
    }
    return true;
  }

  [[nodiscard]] int calls_in_a_run(double wanted_ms) const {
    if (quantity_ == Quantity::score) return 1;
    const double by_time = value_ > 0 ? wanted_ms / value_ : most_calls;
    return static_cast<int>(
        std::clamp(std::min(by_time, longest_run_wall_ms / wall_ms_), 1.0, most_calls));
  }

  // The first call shows how many a run needs. It counts as a run only if that is one.
  bool repeat(const Repetition& repetition) {
    if (repetition.repeats == 0) return true;
    if (!run(1)) return false;
    const int calls = calls_in_a_run(repetition.is_final ? wanted_final_run_ms : wanted_run_ms);
    for (int number = 0; number < repetition.repeats; ++number) {
      if ((number > 0 || calls > 1) && !run(calls)) return false;
      if (quantity_ != Quantity::score && value_ <= 0)
        return accept({Outcome::no_time, fmt::format("it gave a time of {} ms", value_)});
      trial_.values.push_back(value_);
      trial_.quantity = quantity_;
      if (cannot_win(trial_.values, repetition.best, spec_.measure.maximize)) break;
    }
    return true;
  }

  Program& program_;
  const Spec& spec_;
  Bindings bindings_;
  OutputChecker& checker_;
  bool is_default_;
  Trial trial_;
  bool is_checked_ = false;  // Whether the outputs of the latest call have been verified.
  bool verifies_next_run_ = false;
  // These three describe the latest run.
  Quantity quantity_ = Quantity::host_time;
  double value_ = 0;
  double wall_ms_ = 0;
};

}  // namespace

Trial measure_in(Program& program, const Spec& spec, const Bindings& bindings,
                 const Repetition& repetition, OutputChecker& checker, bool is_default) {
  return Measurement(program, spec, bindings, checker, is_default).take(repetition);
}

}  // namespace accelkit::tune
