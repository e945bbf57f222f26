#pragma once

#include "base/document.h"

namespace accelkit {

// A table of a one-screen digest, with its first column's title as its own.
inline Table compact_table(std::string name, std::vector<Heading> columns, std::vector<Row> rows) {
  std::string title = columns[0].title;
  return {std::move(columns), stored_rows(std::move(rows)), std::move(name), std::move(title),
          true};
}

}  // namespace accelkit
