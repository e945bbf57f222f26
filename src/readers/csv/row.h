#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace accelkit::csv {

// A column's position, if the table has it.
using Place = std::optional<size_t>;

// A table's titles, and how its file is laid out.
struct Header {
  // The first of these titles that the table has, whatever its case, blanks and punctuation.
  [[nodiscard]] Place find(std::initializer_list<std::string_view> wanted) const;

  std::vector<std::string> titles;
  char delimiter = ',';
  size_t line = 0;  // on which it ends
};

// The current row. A cell that is empty, "N/A" or in no column is empty text, or no_value. A cell
// that is not the number asked for is an Error that names its line and column.
class Row {
 public:
  Row(const std::string& path, const Header& header) : path_(path), header_(header) {}

  [[nodiscard]] std::string_view text(Place column) const;
  [[nodiscard]] std::string_view name(Place column) const;  // in a column that every event fills
  int64_t integer(Place column);
  int64_t microseconds(Place column);  // as nanoseconds

  // As those, for a clock's reading, which a spreadsheet may have rounded.
  int64_t timestamp(Place column);
  int64_t timestamp_in_microseconds(Place column);

  // Throws Error if the timestamps so far show that they were all rounded.
  void check_precision() const;

  [[noreturn]] void fail(size_t column, std::string_view problem) const;

  std::vector<std::string> cells;
  size_t line = 0;
  bool has_line_end = true;  // only a file's last row may lack one

 private:
  std::string plain_number(size_t column, bool may_have_fraction);
  char decimal_mark(size_t column, std::string_view number);
  int64_t number(Place column, int shift);
  int64_t watch_precision(int64_t time, int64_t unit);

  const std::string& path_;
  const Header& header_;
  std::map<size_t, char> decimal_marks_;  // by column
  size_t long_timestamps_ = 0;
  bool has_exact_timestamp_ = false;
};

}  // namespace accelkit::csv
