#pragma once

#include "tune/spec/spec.h"
#include "tune/trials/processes.h"

namespace accelkit::tune {

// Describes in one line how a command failed, with its last message.
std::string describe_failure(const Ended& ended, const std::string& log,
                             std::chrono::nanoseconds timeout);

// Returns whether the step is given and does not use the placeholder `folder_name`, so that it
// writes elsewhere.
bool works_in_place(const Command& step, const std::string& folder_name);

// Runs the `build` or `prepare` command when needed. A command that writes to its own folder runs
// once for each way in which its placeholders are filled. Any other runs whenever their values
// differ from those of its last run.
class Step {
 public:
  // `folder_name` is that folder's placeholder, and `store` is where such folders are.
  Step(const Spec& spec, Command command, std::string folder_name, std::string store,
       const HeldSignals& signals);

  enum class Company { alone, beside_others };

  // Adds the step's folder to the bindings, and returns it.
  std::string add_folder(Bindings& bindings) const;

  // Adds the folder to the bindings. Returns why the step failed, if it did. A step that has run
  // out of memory beside others runs again at the next call.
  std::optional<std::string> ensure(Bindings& bindings, Company company = Company::alone);

  // Runs a build again that an earlier tuning ran, and returns whether it now produces something
  // else. A file that differs from one build to the next is not compared. Throws Error if the build
  // fails.
  bool has_other_products(Bindings bindings);

  [[nodiscard]] const std::string& log() const { return log_; }

 private:
  std::optional<std::string> run(const std::string& folder, const Bindings& bindings);
  [[nodiscard]] Bindings products(const std::string& folder, const Bindings& bindings) const;

  const Spec& spec_;
  Command command_;
  std::string folder_name_;
  std::string store_;
  const HeldSignals& signals_;
  // This stamp marks the failures of this tuning, which its workers share. The next tuning has
  // another stamp, and so tries again.
  std::string stamp_ = std::to_string(std::chrono::system_clock::now().time_since_epoch().count());
  std::string last_done_;
  std::string log_;
};

}  // namespace accelkit::tune
