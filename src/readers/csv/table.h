#pragma once

#include <functional>

#include "readers/csv/row.h"

namespace accelkit::csv {

// Looks for a row that `accepts` in the first lines of a file's text, with any usual delimiter.
std::optional<Header> find_header(std::string_view text,
                                  const std::function<bool(const Header&)>& accepts);

struct Damage {
  bool is_cut_short = false;
  bool has_zeros = false;
};

// Visits the rows below the header, except blank ones and repeats of the header. A last row that is
// cut short is left out with a warning, and so are rows that zeros have overwritten.
Damage read_rows(const std::string& path, const Header& header, std::vector<std::string>& warnings,
                 const std::function<void(Row&)>& visit);

// The value of the first row within a file's first bytes, or no_value.
int64_t first_value(const std::string& path, std::string_view text, const Header& header,
                    const std::function<int64_t(Row&)>& value_of);

}  // namespace accelkit::csv
