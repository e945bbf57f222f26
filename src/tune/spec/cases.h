#pragma once

#include <string>
#include <vector>

#include "tune/spec/placeholders.h"

namespace accelkit::tune {

// The problems to tune for, each of which is tuned separately. A spec without cases has one row
// with no cells. Titles and cells are the file's bytes, in whatever encoding it has.
struct Cases {
  struct Column {
    std::string title;
    std::string name;  // The column's placeholder.
    bool is_used = true;
  };

  std::vector<Column> columns;
  std::vector<std::vector<std::string>> rows{{}};
  std::vector<std::string> warnings = {};

  // Returns a row's cells by their columns' names.
  [[nodiscard]] Bindings bindings(const std::vector<std::string>& row) const;

  // Returns the names of the columns that tell cases apart. The other columns are notes.
  [[nodiscard]] std::vector<std::string> used_names() const;
};

// Turns a title into a placeholder's name, so that "Transpose A" becomes Transpose_A.
std::string name_of_title(const std::string& title);

// A persistent program gets every column, so none of them can be taken for a note.
enum class UsedColumns { needed, all };

// Reads a CSV file as people save it. Its header is the first row that has all the `needed` names,
// in any letter case, and every row must fill those columns. Throws Error, with the line.
Cases read_cases(const std::string& path, const std::vector<std::string>& needed,
                 UsedColumns used = UsedColumns::needed);

// Measures how much two rows differ. Numbers count by their ratio, and texts by whether they are
// equal.
double distance_between(const Cases& cases, size_t a, size_t b);

}  // namespace accelkit::tune
