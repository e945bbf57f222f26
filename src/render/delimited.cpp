// CSV and TSV.
#include "base/text.h"
#include "render/cells.h"
#include "render/table_writer.h"

namespace accelkit {
namespace {

// Spreadsheets run a cell that starts with one of these, quoted or not. An apostrophe makes it
// text.
bool looks_like_formula(std::string_view text) {
  const size_t first = text.find_first_not_of(' ');
  return first != std::string_view::npos &&
         std::string_view("=+-@").find(text[first]) != std::string_view::npos;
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
        add_text(printable(*text));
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
