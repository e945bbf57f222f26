// A tuning's results as the files that programs load. docs/tuning-results.md describes them.
#pragma once

#include "tune/cover/cover.h"
#include "tune/tune.h"

namespace accelkit::tune {

using Literal = std::variant<bool, int64_t, double, std::string>;

Literal literal_of(const Value& value);

// A parameter or a derived value.
struct Field {
  std::string name;
  // These are all that a parameter may have, or all that a derived value has in the files.
  std::vector<Literal> values = {};
  bool depends_on_case = false;
};

// A configuration has a value for each field.
using Configuration = std::vector<Literal>;

struct LoadableCase {
  size_t index;
  std::optional<Configuration> winner = {};
  double value = 0;
  bool is_verified = false;
};

// What the three files have in common.
struct Loadable {
  std::string name;  // This is the spec's file name, without its extension.
  Shapes shapes;
  std::vector<Field> fields;
  std::vector<LoadableCase> cases;  // A case that repeats another is left out.
  int64_t cases_without_winner = 0;
  // These fields do not depend on the case, so a configuration of them serves any shape.
  std::vector<Field> shared_fields;
  // These are the cover's configurations, or else the distinct winners, with the shared fields.
  std::vector<Configuration> configurations;
  const Cover* cover = nullptr;  // This is null unless a cover has a configuration.
  bool is_verified = false;      // Whether there are winners, and all were verified.

  // Returns the sentences that head a file of code, each of which fits a line.
  [[nodiscard]] std::vector<std::string> notes() const;
};

// Returns the bytes in double quotes, in ASCII that C, C++ and Python's bytes all read alike.
std::string quoted_bytes(std::string_view bytes);

// Returns a number that reads back exactly, and as a fraction, in C, JSON and Python.
std::string fraction_text(double number);

std::string as_json(const Loadable& loadable, const Measure& measure);
std::string as_python(const Loadable& loadable);
std::string as_c_header(const Loadable& loadable);

// Writes best.json, best.py and best.h into the folder. Throws Error.
void save_loadable_results(const Spec& spec, const Result& result, const std::string& folder);

}  // namespace accelkit::tune
