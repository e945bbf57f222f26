// What to tune. docs/tune.md describes each part under its name in the file.
#pragma once

#include <chrono>

#include "base/environment.h"
#include "base/process.h"
#include "tune/constraints/value.h"
#include "tune/spec/cases.h"
#include "tune/spec/placeholders.h"
#include "tune/verify/check.h"

namespace accelkit::tune {

struct Parameter {
  std::string name;
  std::vector<std::string> words;  // as the program gets them
  std::vector<Value> values;       // as constraints see them
};

// Numbers where the words are.
Parameter parameter_of(std::string name, std::vector<std::string> words);

struct Measure {
  enum class Source { wall, pattern, kernel, range };

  Source source = Source::wall;
  std::string what;  // a regular expression, or a range's name
  std::string backend;
  bool maximize = false;
  int skip = 0;    // matches, launches or instances at the start of each run
  int warmup = 1;  // runs
  int repeats = 3;
  int finals = 10;  // with none, there is no winner
};

// A comparison of files, or else a command.
struct Verification {
  CheckSettings settings;
  Command command;
};

struct Spec {
  std::string folder = ".";  // where commands run, and relative paths start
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
  bool is_placed = true;  // false if the command places itself

  Cases cases;
  std::vector<Parameter> parameters;
  Variables derived;  // names and expressions
  std::vector<std::string> constraints;
  Bindings defaults;  // of every parameter, or of none
  Measure measure;
  std::vector<Verification> verifications;
  std::vector<std::string> own_files;  // the spec's file and its cases' file, which may be edited

  // The command, and the build, prepare and verify commands that there are.
  [[nodiscard]] std::vector<Command> commands() const;
};

// Throws Error, with the line where it is known.
Spec read_spec(const std::string& path);

// The names that the spec uses and does not define: its cases must.
std::vector<std::string> free_names(const Spec& spec);

// Throws Error for what contradicts itself.
void check_spec(const Spec& spec);

}  // namespace accelkit::tune
