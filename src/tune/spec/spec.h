// A spec says what to tune. docs/tune.md describes each member under its name in the file.
#pragma once

#include <chrono>

#include "base/environment.h"
#include "base/process.h"
#include "tune/constraints/value.h"
#include "tune/spec/cases.h"
#include "tune/spec/kernel.h"
#include "tune/spec/placeholders.h"
#include "tune/verify/check.h"

namespace accelkit::tune {

inline constexpr size_t most_values = 100'000;  // The limit is for one parameter.

struct Parameter {
  std::string name;
  std::vector<std::string> words;  // The values as the program gets them.
  std::vector<Value> values;       // The values as constraints see them.

  // Returns whether a value is TOML's true or false, which constraints see as a number.
  [[nodiscard]] bool is_boolean(size_t index) const;
};

// Makes a parameter, whose values are numbers wherever the words can be read as such.
Parameter parameter_of(std::string name, std::vector<std::string> words);

struct Measure {
  enum class Source { wall, pattern, kernel, range };

  Source source = Source::wall;
  std::string what;  // A regular expression, or a range's name.
  std::string backend;
  std::string name;  // What a score is called in headings.
  bool maximize = false;
  bool prints_times = false;  // Whether the pattern's numbers are times, which are above zero.
  bool clears_cache = false;
  int skip = 0;    // The matches, launches or instances to leave out at the start of each run.
  int warmup = 1;  // These three count runs.
  int repeats = 3;
  int finals = 10;  // With no final runs, there is no winner.
};

// A verification compares files, or else runs a command.
struct Verification {
  CheckSettings settings;
  Command command;

  [[nodiscard]] std::optional<std::string> setting(std::string_view key) const;

  // Returns whether it is about the outputs that a persistent program declares, and not about a
  // file.
  [[nodiscard]] bool is_for_declared_outputs() const;
};

struct Spec {
  std::string folder = ".";  // Commands run in this folder, and relative paths start there.
  Command command;
  Command build;
  Command prepare;
  Command launcher;
  std::optional<int> ranks;
  std::vector<std::string> devices;
  Variables env;
  std::vector<std::string> inputs;
  std::vector<std::string> watch;
  std::chrono::nanoseconds timeout = std::chrono::minutes(10);
  bool is_placed = true;  // This is false if the command places its ranks itself.
  bool is_persistent = false;
  // How many candidates are built at once. Zero stands for "auto", which is one on each CPU.
  std::optional<int> builders;
  // Only a T1 file gives these two, which count unless the command line has either.
  std::optional<size_t> budget;
  std::optional<std::chrono::nanoseconds> time_limit;
  std::optional<Kernel> kernel;  // With a kernel, `command` starts accelkit's own worker.

  Cases cases;
  std::vector<Parameter> parameters;
  Variables derived;  // Each is a name with its expression.
  std::vector<std::string> constraints;
  Bindings defaults;            // Either every parameter has a default, or none has.
  std::vector<Bindings> seeds;  // Each has the parameters that differ from the default.
  Measure measure;
  std::vector<Verification> verifications;
  // The files of the spec and of its cases, which may be edited without outdating the journal.
  std::vector<std::string> own_files;

  // Returns the user's commands: the program's, and those for building, preparing and verifying.
  [[nodiscard]] std::vector<Command> commands() const;
};

// Throws Error, which names the line where that is known.
Spec read_spec(const std::string& path);

// Returns the names that the spec uses without defining them, which must be columns of its cases.
std::vector<std::string> free_names(const Spec& spec);

// Throws Error if the spec contradicts itself.
void check_spec(const Spec& spec);

}  // namespace accelkit::tune
