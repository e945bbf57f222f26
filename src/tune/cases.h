#pragma once

#include <string>
#include <vector>

namespace accelkit::tune {

// The problems to tune for, each apart. A spec without any has one row of no cells.
struct Cases {
  std::vector<std::string> titles;
  std::vector<std::vector<std::string>> rows{{}};
};

// A title as a placeholder: "Transpose A" is Transpose_A.
std::string name_of_title(const std::string& title);

// Reads a CSV file as people save it. Its header is the first row that has all the `needed` names,
// and every row must fill those columns. Throws Error, with the line.
Cases read_cases(const std::string& path, const std::vector<std::string>& needed);

// How unlike two rows are: numbers by their ratio, and texts by whether they differ.
double distance_between(const std::vector<std::string>& a, const std::vector<std::string>& b);

}  // namespace accelkit::tune
