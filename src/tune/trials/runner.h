#pragma once

#include <memory>
#include <span>

#include "tune/trials/step.h"
#include "tune/trials/throttling.h"
#include "tune/trials/workplace.h"

namespace accelkit::tune {

struct Repetition {
  int warmup = 0;
  int repeats = 1;
  // The best value so far. A trial that is far behind it is not repeated.
  std::optional<double> best = {};
  // Another configuration of the case, which must still pass in a persistent program afterwards.
  std::optional<Bindings> witness = {};
  // A persistent program's outputs are always verified after the last call. Those of a
  // configuration that may be handed to the user are also verified after the first.
  bool verifies_first_call = false;
  // A final round decides between close rivals, so a persistent program makes more calls in it.
  bool is_final = false;
};

// Returns whether a trial with these values is so far behind that noise cannot explain it.
bool cannot_win(std::span<const double> values, std::optional<double> best, bool maximize);

// Builds, runs, measures and verifies configurations.
class Runner {
 public:
  // Throws Error.
  static std::unique_ptr<Runner> make(const Workplace& workplace);

  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  virtual ~Runner() = default;

  // Runs the case's `prepare` step if need be, and adds {case_dir}. Throws Error if that fails.
  void prepare(Bindings& bindings);

  // Returns whether the configuration's build now produces other files than when it first ran.
  bool has_build_changed(Bindings bindings);

  // Returns how many configurations build_ahead() builds at once.
  [[nodiscard]] size_t builders() const { return builders_; }

  // Builds configurations side by side, so that run() finds them built. It returns only when all
  // builds have ended, since one that went on would disturb a measurement.
  virtual void build_ahead(std::vector<Bindings> configurations);

  // Must be called before a case's first trial, with its default configuration if it has one.
  virtual void begin_case(const std::optional<Bindings>& /*standard*/) {}

  // Lets a persistent program end, so that the next trial gets a fresh process.
  virtual void end_programs() {}

  // A failure of the program is returned as the trial's outcome. A failure of tune, or a full disk,
  // throws Error.
  Trial run(const Bindings& bindings, const Repetition& repetition);

 protected:
  explicit Runner(const Workplace& workplace);

  // Prepares and builds if need be, and adds {case_dir} and {build_dir}. The trial that it returns
  // is ok unless the build has failed.
  Trial build(Bindings& bindings);

  [[nodiscard]] const Workplace& workplace() const { return workplace_; }
  [[nodiscard]] const Spec& spec() const { return workplace_.spec; }

 private:
  virtual Trial measure(Bindings bindings, const Repetition& repetition) = 0;

  const Workplace& workplace_;
  Step prepare_;
  Step build_;
  size_t builders_;
  Throttling throttling_;
};

}  // namespace accelkit::tune
