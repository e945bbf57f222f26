#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.h"

namespace accelkit {

enum class Layout { column, table, csv, tsv, json, markdown, html };

struct Format {
  Layout layout = Layout::column;
  Scale timestamps = time_scale("ns");
  Scale durations = time_scale("ns");
  Scale bytes = byte_scale("MB");
  Scale throughput = byte_scale("MB");
  bool header = true;
  bool units_in_header = true;
  bool group_digits = true;    // in the layouts for people
  bool guard_formulas = true;  // in CSV and TSV
  bool keep_bytes = false;     // in CSV and TSV, for text that may be in any encoding
  size_t widest_text = 0;      // 0 for as wide as the terminal allows
  bool like_nsys = false;      // in the details that scripts may parse
  bool exact_numbers = false;  // A fraction has all its digits, and not one decimal.

  bool operator==(const Format&) const = default;
  [[nodiscard]] bool is_for_people() const {
    return layout == Layout::column || layout == Layout::table || layout == Layout::markdown ||
           layout == Layout::html;
  }
  // With its dot.
  [[nodiscard]] std::string_view extension() const;
};

// Applies "csv:mem=B:nohdr" to `defaults`. An empty name, or ".", keeps their layout.
// Throws UsageError.
Format parse_format(std::string_view text, Format defaults);

std::vector<std::string> layout_names();

// The layout that a file of this name should have, if its extension says.
std::optional<Layout> layout_for_file(std::string_view path);

}  // namespace accelkit
