#include "readers/csv/table.h"

#include <algorithm>

#include "base/column.h"
#include "base/error.h"
#include "base/text.h"
#include "readers/csv/row_parser.h"
#include "readers/text/text_file.h"
#include "readers/text/zeros.h"

namespace accelkit::csv {
namespace {

constexpr size_t most_lines_above_header = 20;
constexpr size_t most_row_bytes = 16 << 20;

bool is_blank(const std::string& cell) {
  return trimmed(cell).empty();
}

bool is_data(const Header& header, const RowParser::Cells& cells, size_t line) {
  return line > header.line && !std::ranges::all_of(cells, is_blank) && cells != header.titles;
}

// Feeds a parser all but the rows that hold a run of zeros. What follows the zeros belongs to a
// later row than what precedes them, so the two must never be joined.
class ZeroFilter {
 public:
  explicit ZeroFilter(RowParser& parser) : parser_(parser) {}

  void feed(std::string_view text) {
    const uint64_t end = offset_ + text.size();
    while (!text.empty()) {
      if (is_in_damaged_row_) {
        text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size()));
        is_in_damaged_row_ = text.empty();
      }
      const size_t zero = find_zeros(text);
      parser_.feed(text.substr(0, zero));
      if (zero == std::string_view::npos) break;
      text.remove_prefix(zero);
      if (first_zero == no_value) first_zero = static_cast<int64_t>(end - text.size());
      parser_.drop_row();
      is_in_damaged_row_ = true;
    }
    offset_ = end;
  }

  int64_t first_zero = no_value;  // its offset in the file

 private:
  RowParser& parser_;
  uint64_t offset_ = 0;
  bool is_in_damaged_row_ = false;
};

}  // namespace

std::optional<Header> find_header(std::string_view text,
                                  const std::function<bool(const Header&)>& accepts) {
  std::optional<Header> found;
  if (text.substr(0, 16).find('\0') != std::string_view::npos) return found;  // binary, or UTF-16
  for (const char delimiter : {',', ';', '\t', '|'}) {
    RowParser parser(delimiter, [&](RowParser::Cells& cells, size_t line) {
      if (found || line > most_lines_above_header + 1) return;
      Header header{cells, delimiter, line};
      if (accepts(header)) found = std::move(header);
    });
    parser.feed(text);
    parser.finish();
    if (found) break;
  }
  return found;
}

Damage read_rows(const std::string& path, const Header& header, std::vector<std::string>& warnings,
                 const std::function<void(Row&)>& visit) {
  TextFile file(path);
  Row row(path, header);
  bool is_in_quotes = false;
  bool is_cut_short = false;
  RowParser parser(header.delimiter, [&](RowParser::Cells& cells, size_t line) {
    if (!is_data(header, cells, line)) return;
    const size_t width = header.titles.size();
    is_cut_short =
        !row.has_line_end && (cells.size() < width || is_in_quotes || file.is_cut_short());
    if (is_cut_short) return;
    if (cells.size() > width && !std::all_of(cells.begin() + width, cells.end(), is_blank)) {
      throw Error("{}: line {} has {} cells under {} titles; put a cell that holds '{}' in quotes",
                  path, line, cells.size(), width, header.delimiter);
    }
    row.line = line;
    std::swap(row.cells, cells);
    visit(row);
  });

  ZeroFilter filter(parser);
  std::string buffer(256 << 10, '\0');
  while (const size_t count = file.read(buffer)) {
    filter.feed({buffer.data(), count});
    if (parser.pending_bytes() > most_row_bytes) {
      throw Error("{}: a row runs past the limit of {} MB, at line {}; look for an unclosed quote",
                  path, most_row_bytes >> 20, parser.line());
    }
  }
  row.has_line_end = false;
  is_in_quotes = parser.is_in_quotes();
  parser.finish();
  row.check_precision();
  const Damage damage{is_cut_short || file.is_cut_short(), filter.first_zero != no_value};
  if (damage.has_zeros) warnings.push_back(zeros_warning(path, filter.first_zero));
  if (damage.is_cut_short) {
    warnings.push_back(fmt::format(
        "{}: the file is cut short, or a quote is not closed. Only the rows up to line {} are "
        "counted.",
        path, std::max(row.line, header.line)));
  }
  return damage;
}

int64_t first_value(const std::string& path, std::string_view text, const Header& header,
                    const std::function<int64_t(Row&)>& value_of) {
  int64_t value = no_value;
  Row row(path, header);
  RowParser(header.delimiter, [&](RowParser::Cells& cells, size_t line) {
    if (value != no_value || !is_data(header, cells, line)) return;
    row.line = line;
    row.cells = cells;
    value = value_of(row);
  }).feed(text.substr(0, find_zeros(text)));
  return value;
}

}  // namespace accelkit::csv
