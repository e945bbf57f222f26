#include "base/document.h"

#include <utility>

#include "base/column.h"

namespace accelkit {

Cell observed(int64_t value) {
  return value == no_value ? Cell{} : Cell{value};
}

RowSource stored_rows(std::vector<Row> rows) {
  return [rows = std::move(rows)](const RowSink& sink) {
    for (const Row& row : rows) sink(row);
  };
}

Document document_of(std::vector<Heading> columns, RowSource rows) {
  return {.tables = {{std::move(columns), std::move(rows)}}};
}

RowSource with_first_cell(RowSource rows, Cell cell) {
  return [rows = std::move(rows), cell = std::move(cell)](const RowSink& sink) {
    Row wider{cell};
    rows([&](const Row& row) {
      wider.resize(1);
      append(wider, row);
      sink(wider);
    });
  };
}

}  // namespace accelkit
