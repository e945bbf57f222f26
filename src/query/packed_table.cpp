#include "query/packed_table.h"

#include <bit>

#include "base/number_text.h"
#include "model/memory_budget.h"

namespace accelkit {
namespace {

// Adding zero turns -0.0, whose bits are those of no_value, into 0.0.
int64_t bits_of(double value) {
  return std::bit_cast<int64_t>(value + 0.0);
}

// Each cell's type is stored beside its value, since a column's type is known only at the end.
class RowPacker {
 public:
  explicit RowPacker(size_t columns)
      : values_(columns), types_(columns), widest_(columns), last_texts_(columns) {}

  void add(const Row& row) {
    for (size_t i = 0; i < row.size(); ++i) {
      const auto [type, value] = encode(row[i], last_texts_[i]);
      values_[i].push_back(value);
      types_[i].push_back(value == no_value ? no_value : static_cast<int64_t>(type));
      if (value != no_value) widest_[i] = std::max(widest_[i].value_or(type), type);
    }
    if (++rows_ == slice_events()) flush();
  }

  PackedTable finish(const std::vector<Heading>& headings) {
    flush();
    for (size_t i = 0; i < headings.size(); ++i) {
      const ColumnType type = widest_[i].value_or(
          headings[i].unit == Unit::text ? ColumnType::text : ColumnType::integer);
      table_.columns.push_back({headings[i].title, type});
      for (size_t chunk = 0; chunk < table_.chunks.size(); ++chunk) widen(chunk, i, type);
    }
    return std::move(table_);
  }

 private:
  std::pair<ColumnType, int64_t> encode(const Cell& cell, NameId& last_text) {
    if (const auto* whole = std::get_if<int64_t>(&cell)) return {ColumnType::integer, *whole};
    if (const auto* real = std::get_if<double>(&cell)) return {ColumnType::real, bits_of(*real)};
    const auto* text = std::get_if<std::string>(&cell);
    if (text == nullptr) return {ColumnType::integer, no_value};
    if (*text != table_.texts[last_text]) last_text = table_.texts.intern(*text);
    return {ColumnType::text, last_text};
  }

  Chunk take_chunk(std::vector<Column<int64_t>>& columns) const {
    Chunk chunk{rows_};
    for (Column<int64_t>& column : columns) {
      chunk.columns.emplace_back(std::span<const int64_t>(column));
      column.clear();
    }
    return chunk;
  }

  void flush() {
    if (rows_ == 0) return;
    table_.chunks.push_back(take_chunk(values_));
    chunks_of_types_.push_back(take_chunk(types_));
    rows_ = 0;
  }

  void widen(size_t chunk, size_t column, ColumnType type) {
    if (chunks_of_types_[chunk].columns[column].min() >= static_cast<int64_t>(type)) return;
    const Column<int64_t> types = unpacked(chunks_of_types_[chunk], column);
    Column<int64_t> values = unpacked(table_.chunks[chunk], column);
    for (size_t row = 0; row < values.size(); ++row) {
      int64_t& value = values[row];
      if (value == no_value || types[row] == static_cast<int64_t>(type)) continue;
      if (type == ColumnType::real) {
        value = bits_of(static_cast<double>(value));
      } else {
        const bool is_real = types[row] == static_cast<int64_t>(ColumnType::real);
        value = table_.texts.intern(is_real ? exact_text(std::bit_cast<double>(value))
                                            : std::to_string(value));
      }
    }
    table_.chunks[chunk].columns[column] = PackedColumn(std::span<const int64_t>(values));
  }

  PackedTable table_;
  std::vector<Chunk> chunks_of_types_;
  std::vector<Column<int64_t>> values_;
  std::vector<Column<int64_t>> types_;
  std::vector<std::optional<ColumnType>> widest_;
  std::vector<NameId> last_texts_;  // A column often repeats its text, which saves a lookup.
  RowIndex rows_ = 0;
};

}  // namespace

PackedTable pack_rows(const std::vector<Heading>& columns, const RowSource& rows) {
  RowPacker packer(columns.size());
  rows([&](const Row& row) { packer.add(row); });
  return packer.finish(columns);
}

}  // namespace accelkit
