// CSV and TSV.
#include <algorithm>
#include <cstdlib>

#include "base/text.h"
#include "render/cells.h"
#include "render/table_writer.h"

namespace accelkit {
namespace {

bool is_negative_number(const std::string& text) {
  char* end = nullptr;
  strtod(text.c_str(), &end);
  return text.starts_with('-') && text.find_first_not_of("0123456789.eE+-") == std::string::npos &&
         *end == '\0';
}

// An option such as -O3 or --unroll=4 has no brackets, bars or quotes, so it can call nothing.
bool is_plain_option(std::string_view text) {
  const size_t name = text.find_first_not_of('-');
  return (name == 1 || name == 2) && isalpha(static_cast<unsigned char>(text[name])) != 0 &&
         std::ranges::all_of(text, [](unsigned char c) {
           return isalnum(c) != 0 || std::string_view("-_=., ").find(c) != std::string_view::npos;
         });
}

// Spreadsheets run a cell that starts with one of these characters, quoted or not. An apostrophe
// makes it text, but spoils it for a script, so what is harmless goes without.
bool looks_like_formula(const std::string& text) {
  const size_t first = text.find_first_not_of(' ');
  return first != std::string::npos &&
         std::string_view("=+-@").find(text[first]) != std::string_view::npos &&
         !is_negative_number(text) && !is_plain_option(text);
}

// This escapes only ASCII's control characters, which are the same in all the usual encodings.
std::string without_controls(std::string_view text) {
  std::string result;
  for (const char c : text)
    result += iscntrl(static_cast<unsigned char>(c)) != 0 ? printable({&c, 1}) : std::string(1, c);
  return result;
}

class DelimitedWriter : public TableWriter {
 public:
  explicit DelimitedWriter(const WriterSetup& setup)
      : setup_(setup), separator_(setup.format.layout == Layout::csv ? ',' : '\t') {}

  void begin(const Table& table) override {
    if (table_ != nullptr) setup_.output.write("\n");
    table_ = &table;
    if (!setup_.format.header) return;
    Row titles;
    for (const Heading& heading : table.columns)
      titles.emplace_back(heading_text(heading, setup_.format));
    row(titles);
  }

  void row(const Row& row) override {
    line_.clear();
    for (size_t i = 0; i < row.size(); ++i) {
      if (const auto* text = std::get_if<std::string>(&row[i])) {
        add_text(setup_.format.keep_bytes ? without_controls(*text) : printable(*text));
      } else if (!std::holds_alternative<std::monostate>(row[i])) {
        line_ += number_text(row[i], table_->columns[i].unit, setup_.format);
      }
      line_ += i + 1 < row.size() ? separator_ : '\n';
    }
    setup_.output.write(line_);
  }

 private:
  void add_text(std::string text) {
    if (setup_.format.guard_formulas && looks_like_formula(text)) text.insert(0, 1, '\'');
    // Where decimals take a comma, spreadsheets split CSV at semicolons.
    const bool needs_quotes =
        separator_ == ',' ? text.find_first_of(",;\"") != std::string::npos : text.starts_with('"');
    line_ += needs_quotes ? csv_quoted(text) : text;
  }

  WriterSetup setup_;
  char separator_;
  const Table* table_ = nullptr;
  std::string line_;
};

}  // namespace

std::unique_ptr<TableWriter> make_delimited_writer(const WriterSetup& setup) {
  return std::make_unique<DelimitedWriter>(setup);
}

}  // namespace accelkit
