#pragma once

#include "tune/persistent/builders.h"
#include "tune/persistent/outputs.h"
#include "tune/trials/runner.h"

namespace accelkit::tune {

// Runs trial after trial in one program, and starts another when that has died or may be damaged.
// A configuration is not blamed for what an earlier one has done to the process.
class PersistentRunner : public Runner {
 public:
  explicit PersistentRunner(const Workplace& workplace);

  void build_ahead(std::vector<Bindings> configurations) override;
  void begin_case(const std::optional<Bindings>& standard) override;
  void end_programs() override;

 private:
  Trial measure(Bindings bindings, const Repetition& repetition) override;
  Trial build_for_program(Bindings& bindings);
  [[nodiscard]] bool is_default(const Bindings& bindings) const;
  Trial start_program(const Bindings& bindings);
  void note_pass(const Bindings& bindings);
  Trial run_in_program(Bindings bindings, const Repetition& repetition);
  void ensure_reference(const Bindings& bindings);
  Trial attempt(const Bindings& bindings, const Repetition& repetition);
  bool can_testify(std::optional<Bindings> witness);
  bool is_sound(const std::optional<Bindings>& witness);
  Trial check_for_damage(const Bindings& bindings, const Bindings& witness);

  Launches launches_;
  Builders builders_;
  OutputChecker checker_;
  std::unique_ptr<Program> program_;
  int trials_in_program_ = 0;
  std::optional<Bindings> last_passed_;  // This one has passed in the present process.
  // This one has passed, and is known not to damage a process. So if it fails, the process is
  // damaged.
  std::optional<Bindings> trusted_;
  std::optional<Bindings> default_;
  std::optional<Trial> default_failure_;
};

}  // namespace accelkit::tune
