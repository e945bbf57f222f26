#include "tune/cases.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "readers/csv/table.h"
#include "tune/value.h"

namespace accelkit::tune {
namespace {

constexpr uint64_t max_file_bytes = 16 << 20;

bool has_name(const csv::Header& header, const std::string& name) {
  return std::ranges::count(header.titles, name, name_of_title) > 0;
}

csv::Header find_header(const std::string& path, const std::vector<std::string>& needed) {
  const InputFile file(path);
  if (file.size() > max_file_bytes)
    throw Error("{}: larger than the limit of {} MB", path, max_file_bytes >> 20);
  const std::string head = file.head(1 << 16);
  if (head.find('\0') != std::string::npos)
    throw Error("{}: not UTF-8 text; save it as CSV UTF-8", path);
  std::vector<std::string> fewest_missing = needed;
  const std::optional<csv::Header> header = csv::find_header(head, [&](const csv::Header& row) {
    std::vector<std::string> missing = needed;
    std::erase_if(missing, [&](const std::string& name) { return has_name(row, name); });
    if (missing.size() < fewest_missing.size()) fewest_missing = missing;
    return missing.empty();
  });
  if (header) return *header;
  throw Error(
      "{}: its header has no column {}, which the spec uses and which is no parameter either", path,
      join(fewest_missing, " or "));
}

// As a spreadsheet writes 1024 or 1.5 in some languages: "1,024", "1 024", "1,5".
bool is_local_number(const std::string& cell, char delimiter) {
  if (delimiter != ',' && std::ranges::count(cell, ',') == 1 &&
      !std::holds_alternative<std::string>(parse_value(join(split(cell, ','), ".")))) {
    return true;
  }
  return std::ranges::any_of(
      std::string_view(delimiter == ';' ? ", '." : ", '"), [&](char separator) {
        const std::vector<std::string> groups = split(cell, separator);
        return groups.size() > 1 && groups[0].size() <= 3 && !groups[0].starts_with('0') &&
               std::all_of(groups.begin() + 1, groups.end(),
                           [](const std::string& group) { return group.size() == 3; }) &&
               std::holds_alternative<int64_t>(parse_value(join(groups, "")));
      });
}

}  // namespace

std::string name_of_title(const std::string& title) {
  std::string name(trimmed(title));
  std::ranges::replace_if(name, [](unsigned char c) { return isalnum(c) == 0; }, '_');
  return name;
}

Cases read_cases(const std::string& path, const std::vector<std::string>& needed) {
  const csv::Header header = find_header(path, needed);
  Cases cases{.rows = {}};
  std::vector<size_t> columns;
  std::set<std::string> names;
  for (size_t column = 0; column < header.titles.size(); ++column) {
    const std::string name = name_of_title(header.titles[column]);
    if (name.empty()) continue;
    if (!names.insert(name).second)
      throw Error("{}, line {}: two columns are named {}", path, header.line, name);
    columns.push_back(column);
    cases.titles.emplace_back(trimmed(header.titles[column]));
  }

  std::vector<std::string> warnings;
  csv::read_rows(path, header, warnings, [&](const csv::Row& row) {
    std::vector<std::string>& cells = cases.rows.emplace_back();
    for (const size_t column : columns) {
      const std::string& cell =
          cells.emplace_back(column < row.cells.size() ? trimmed(row.cells[column]) : "");
      const std::string name = name_of_title(header.titles[column]);
      if (std::ranges::count(needed, name) == 0) continue;
      if (cell.empty()) throw Error("{}, line {}: {} has no value", path, row.line, name);
      if (is_local_number(cell, header.delimiter)) {
        throw Error(
            "{}, line {}: {} is '{}', which may be read in two ways; write numbers as 1024 and 1.5",
            path, row.line, name, cell);
      }
    }
  });
  if (!warnings.empty())
    throw Error("{}: its last line has too few cells, or a quote is not closed", path);
  if (cases.rows.empty()) throw Error("{}: there is no row below the header", path);
  return cases;
}

double distance_between(const std::vector<std::string>& a, const std::vector<std::string>& b) {
  const auto size = [](const std::string& cell) {
    const Value value = parse_value(cell);
    return std::holds_alternative<std::string>(value) ? 0 : number_of(value);
  };
  double distance = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    if (a[i] != b[i])
      distance +=
          size(a[i]) > 0 && size(b[i]) > 0 ? std::abs(std::log2(size(a[i]) / size(b[i]))) : 1;
  }
  return distance;
}

}  // namespace accelkit::tune
