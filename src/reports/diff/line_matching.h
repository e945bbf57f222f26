// Finds a line again after an edit. A capture holds no source text, so a line is known by its
// function, its order there, and the work that it does.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace accelkit {

struct ComparedLine {
  static constexpr size_t most_saved_work = 6;  // A baseline keeps no more names of a line's work.

  std::string file;
  int32_t number = 0;
  std::string function;
  std::set<std::string> work = {};  // the operators, kernels, modules and built-ins that it runs

  // Returns "train.py:41 (step)".
  [[nodiscard]] std::string text() const;
};

using ComparedLines = std::map<std::string, ComparedLine>;  // by their text

struct TimedLine {
  ComparedLine line;
  double time = 0;  // above zero
};

// Returns, for the text of each line before that is still there, its text afterwards. Files and
// functions may have been renamed.
std::map<std::string, std::string> match_lines(const std::vector<TimedLine>& before,
                                               const std::vector<TimedLine>& after);

// Returns the functions of the lines that a text names as ComparedLine::text() does.
std::set<std::string> functions_in(const std::string& text);

}  // namespace accelkit
