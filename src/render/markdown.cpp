#include "base/text.h"
#include "render/cells.h"
#include "render/table_writer.h"

namespace accelkit {
namespace {

std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (std::string_view("\\`*_[]<>|&~$#").find(c) != std::string_view::npos) result += '\\';
    result += c;
  }
  return result;
}

class MarkdownWriter : public TableWriter {
 public:
  explicit MarkdownWriter(const WriterSetup& setup) : setup_(setup) {}

  void begin(const Table& table) override {
    table_ = &table;
    if (setup_.titles && !table.is_compact) write_block("### " + escaped(table.title) + '\n');
    std::string titles = "|";
    std::string rule = "|";
    for (const Heading& heading : table.columns) {
      titles += ' ' + escaped(display_heading(heading, table, setup_.format)) + " |";
      rule += heading.unit == Unit::text ? " :-- |" : " --: |";
    }
    write_block(titles + '\n' + rule + '\n');
  }

  void row(const Row& row) override {
    std::string line = "|";
    for (size_t i = 0; i < row.size(); ++i) {
      const Unit unit = table_->columns[i].unit;
      line += ' ' + escaped(display_cell(row[i], unit, *table_, setup_.format)) + " |";
    }
    setup_.output.write(line + '\n');
  }

  void paragraph(const std::vector<std::string>& lines) override {
    for (const std::string& line : lines) write_block(escaped(printable(line)) + '\n');
  }

 private:
  void write_block(const std::string& text) {
    if (std::exchange(has_blocks_, true)) setup_.output.write("\n");
    setup_.output.write(text);
  }

  WriterSetup setup_;
  const Table* table_ = nullptr;
  bool has_blocks_ = false;
};

}  // namespace

std::unique_ptr<TableWriter> make_markdown_writer(const WriterSetup& setup) {
  return std::make_unique<MarkdownWriter>(setup);
}

}  // namespace accelkit
