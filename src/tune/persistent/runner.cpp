#include "tune/persistent/runner.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "tune/persistent/measurement.h"
#include "tune/trials/full_disk.h"

namespace accelkit::tune {
namespace {

const Repetition one_verified_call{.warmup = 1, .repeats = 0};

// Returns whether the program's start can depend on the configuration or on the case.
bool has_varying_start(const Spec& spec, const Bindings& bindings) {
  Bindings others = bindings;
  for (auto& [name, word] : others) word += '?';
  return Program::key_of(spec, bindings) != Program::key_of(spec, others);
}

}  // namespace

PersistentRunner::PersistentRunner(const Workplace& workplace)
    : Runner(workplace),
      launches_(spec(), spec().is_placed),
      builders_(workplace, builders()),
      checker_(workplace) {}

// Without a build command, all trials share one {build_dir}, as a cache for what the program
// builds.
Trial PersistentRunner::build_for_program(Bindings& bindings) {
  if (spec().build.empty()) {
    bindings["build_dir"] = workplace().folder + "/builds/shared";
    std::filesystem::create_directories(bindings["build_dir"]);
  }
  return build(bindings);
}

void PersistentRunner::build_ahead(std::vector<Bindings> configurations) {
  if (!spec().build.empty()) return Runner::build_ahead(std::move(configurations));
  for (Bindings& bindings : configurations) build_for_program(bindings);
  builders_.build(configurations);
}

void PersistentRunner::begin_case(const std::optional<Bindings>& standard) {
  default_ = standard;
  default_failure_.reset();
  last_passed_.reset();
  trusted_.reset();
  checker_.forget_reference();
}

void PersistentRunner::end_programs() {
  if (!program_) return;
  program_->close();
  program_->wait_for_exit();
  program_.reset();
}

bool PersistentRunner::is_default(const Bindings& bindings) const {
  return default_ && std::ranges::all_of(spec().parameters, [&](const Parameter& parameter) {
           return bindings.at(parameter.name) == default_->at(parameter.name);
         });
}

Trial PersistentRunner::start_program(const Bindings& bindings) {
  end_programs();
  program_ = std::make_unique<Program>(workplace(), launches_, bindings);
  trials_in_program_ = 0;
  last_passed_.reset();
  Trial trial = program_->await(Outcome::crashed);
  if (trial.ok()) {
    for (int rank = 0; rank < program_->ranks(); ++rank)
      protocol::expect_hello(program_->answer(rank));
    return trial;
  }
  program_.reset();
  if (has_varying_start(spec(), bindings)) return trial;
  throw Error("the program did not ask for trials, as accelkit.trials() does: it {}", trial.detail);
}

// A configuration that damages its process may well pass there itself. It is trusted only once
// another has passed after it, or if it is the default, which the user runs today.
void PersistentRunner::note_pass(const Bindings& bindings) {
  if (is_default(bindings)) trusted_ = bindings;
  if (!trusted_ && last_passed_ != bindings) trusted_ = last_passed_;
  last_passed_ = bindings;
}

Trial PersistentRunner::run_in_program(Bindings bindings, const Repetition& repetition) {
  Trial trial = build_for_program(bindings);
  if (trial.ok() && (!program_ || program_->key() != Program::key_of(spec(), bindings)))
    trial = start_program(bindings);
  if (trial.ok())
    trial = measure_in(*program_, spec(), bindings, repetition, checker_, is_default(bindings));
  if (trial.ok()) note_pass(bindings);
  if (!trial.ok()) require_room(workplace().folder);
  if (program_ && !program_->is_alive()) program_.reset();
  return trial;
}

// A program may draw other random inputs each time that it starts. So every process that can run
// the default gets a reference of its own.
void PersistentRunner::ensure_reference(const Bindings& bindings) {
  if (!default_ || default_failure_ || !checker_.needs_reference()) return;
  const std::string key = Program::key_of(spec(), bindings);
  Bindings standard = bindings;
  for (const auto& [name, word] : *default_) standard[name] = word;
  const bool shares_process = Program::key_of(spec(), standard) == key &&
                              std::ranges::count(placeholders_in(spec().command), "build_dir") == 0;
  if (shares_process && (!program_ || program_->key() != key)) checker_.forget_reference();
  if (checker_.has_reference() || is_default(bindings)) return;
  for (bool is_fresh = !program_;; is_fresh = true) {
    Trial trial = run_in_program(*default_, one_verified_call);
    if (trial.ok()) return;
    program_.reset();
    if (is_fresh) {
      default_failure_ = std::move(trial);
      return;
    }
  }
}

Trial PersistentRunner::attempt(const Bindings& bindings, const Repetition& repetition) {
  ensure_reference(bindings);
  Trial trial = run_in_program(bindings, repetition);
  ++trials_in_program_;
  if (trial.ok() && default_failure_ && checker_.needs_reference() && !checker_.has_reference())
    throw Error("the outputs cannot be compared with the default's, whose outcome is '{}': {}",
                name_of(default_failure_->outcome), default_failure_->detail);
  return trial;
}

// Returns whether the witness can run in the present process.
bool PersistentRunner::can_testify(std::optional<Bindings> witness) {
  if (!program_ || !witness || works_in_place(spec().build, "build_dir")) return false;
  return build_for_program(*witness).ok() && Program::key_of(spec(), *witness) == program_->key();
}

// Ends the program unless the witness shows that it is sound.
bool PersistentRunner::is_sound(const std::optional<Bindings>& witness) {
  if (can_testify(witness) && run_in_program(*witness, one_verified_call).ok()) return true;
  program_.reset();
  return false;
}

// If the witness fails after the trial, both are run in a fresh process, to be sure of the cause.
Trial PersistentRunner::check_for_damage(const Bindings& bindings, const Bindings& witness) {
  if (!can_testify(witness) || is_sound(witness)) return {};
  Trial trial = attempt(witness, one_verified_call);
  const bool is_witness_right = trial.ok();
  if (is_witness_right) trial = attempt(bindings, {.warmup = 2, .repeats = 0});
  if (trial.ok()) trial = attempt(witness, one_verified_call);
  if (!trial.ok()) program_.reset();
  if (trial.ok() || !is_witness_right) return {};
  return {Outcome::wrong, "it damages its process, where the next call fails: " + trial.detail};
}

Trial PersistentRunner::measure(Bindings bindings, const Repetition& repetition) {
  if (Trial built = build_for_program(bindings); !built.ok()) return built;
  // The program builds the kernel anew for every trial, so every trial needs its warm-up.
  Repetition own = repetition;
  own.warmup = spec().measure.warmup;
  Trial trial = attempt(bindings, own);
  if (trial.ok() && own.witness) {
    if (Trial damage = check_for_damage(bindings, *own.witness); !damage.ok()) return damage;
  }
  const bool was_first = trials_in_program_ == 1;
  if (trial.ok() || is_sound(trusted_) || was_first || trial.outcome == Outcome::timed_out)
    return trial;
  // A single call in a fresh process would pass a kernel that is right only on its first.
  own.warmup = std::max(own.warmup, 1);
  trial = attempt(bindings, own);
  if (!trial.ok()) is_sound(trusted_);
  return trial;
}

}  // namespace accelkit::tune
