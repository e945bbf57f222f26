// One array of row objects, whatever the number of tables, so that the output is one JSON value.
#include "base/text.h"
#include "render/cells.h"
#include "render/table_writer.h"

namespace accelkit {
namespace {

class JsonWriter : public TableWriter {
 public:
  explicit JsonWriter(const WriterSetup& setup) : setup_(setup) {}

  void begin(const Table& table) override {
    table_ = &table;
    keys_.clear();
    for (const Heading& heading : table.columns) {
      keys_.push_back("\n    " + json_string(heading_text(heading, setup_.format)) + ": ");
    }
  }

  void row(const Row& row) override {
    std::string object = has_rows_ ? ",\n  {" : "[\n  {";
    has_rows_ = true;
    if (setup_.several_tables) object += "\n    \"Table\": " + json_string(table_->name) + ',';
    for (size_t i = 0; i < row.size(); ++i) {
      object += keys_[i];
      object += value_text(row[i], table_->columns[i].unit);
      object += i + 1 < row.size() ? "," : "\n  }";
    }
    setup_.output.write(object);
  }

  void finish() override {
    if (has_rows_) {
      setup_.output.write("\n]\n");
    } else if (!setup_.format.like_nsys) {
      setup_.output.write("[]\n");
    }
  }

 private:
  [[nodiscard]] std::string value_text(const Cell& cell, Unit unit) const {
    if (std::holds_alternative<std::monostate>(cell))
      return setup_.format.like_nsys ? "\"\"" : "null";
    if (const auto* text = std::get_if<std::string>(&cell)) return json_string(*text);
    return number_text(cell, unit, setup_.format);
  }

  WriterSetup setup_;
  const Table* table_ = nullptr;
  std::vector<std::string> keys_;
  bool has_rows_ = false;
};

}  // namespace

std::unique_ptr<TableWriter> make_json_writer(const WriterSetup& setup) {
  return std::make_unique<JsonWriter>(setup);
}

}  // namespace accelkit
