// Reads a table's rows straight from the database file's pages.
//
// SQLite's virtual machine needs about 130 ns for a row of an Nsight export, and decoding the page
// needs about 20. The file format is documented and has been stable since 2004:
// https://sqlite.org/fileformat.html. The library still reads the schema and all small tables.
#pragma once

#include <atomic>
#include <deque>
#include <limits>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "base/column.h"
#include "base/file.h"
#include "readers/sqlite/database.h"
#include "readers/sqlite/record_layouts.h"

namespace accelkit::sqlite {

struct RowidRange {
  int64_t first = std::numeric_limits<int64_t>::min();
  int64_t last = std::numeric_limits<int64_t>::max();
};

// Some neighbouring rows of a table, with an entry for each column that was asked for.
struct RowBatch {
  size_t size = 0;
  // NULL is no_value, as is every value of a column that the table lacks. A fraction is truncated,
  // and text gives the number that it starts with, as in sqlite3_value_int64().
  std::vector<Column<int64_t>> numbers;
  std::vector<std::string_view> texts;  // data() is null for NULL and for a number.

  Column<char> pages;  // `texts` point into these two, or into the TableFile.
  std::deque<std::string> long_records;
  std::optional<RecordLayouts> layouts;  // These belong to one TableFile, and so does the batch.
};

// Every failure is an Error that names the file. Several threads may read batches at once.
class TableFile {
 public:
  // A column may be "rowid", and none may be named twice. Batches have about `batch_rows` rows, and
  // may reach beyond `rowids`.
  TableFile(const Database& database, const std::string& table,
            std::span<const std::string> number_columns, const std::string& text_column,
            RowidRange rowids, size_t batch_rows);

  [[nodiscard]] size_t batch_count() const {
    return (leaves_.size() + leaves_in_a_batch_ - 1) / leaves_in_a_batch_;
  }

  // Each batch may be read once.
  void read(size_t index, RowBatch& batch) const;

 private:
  // A column that is stored in the records.
  struct Stored {
    size_t position;  // among the table's columns
    size_t output;    // in RowBatch::numbers, or text_output
    std::string name;
    bool has_default;
  };
  struct Record {
    const uint8_t* bytes;
    uint64_t size;
    int64_t rowid;
    bool is_long;
  };
  struct Default {
    int64_t number = no_value;
    std::optional<std::string> text;
  };
  static constexpr size_t text_output = SIZE_MAX;

  void read_header();
  void find_columns(const Database& database, const std::string& table,
                    std::span<const std::string> number_columns, const std::string& text_column);
  [[nodiscard]] std::string read_page(uint32_t number) const;
  [[nodiscard]] std::vector<uint32_t> children_of(uint32_t number, RowidRange rowids) const;
  void find_leaves(uint32_t root, RowidRange rowids);
  void read_pages(std::span<const uint32_t> numbers, Column<char>& pages) const;
  Record record_in(const uint8_t* page, size_t cell, RowBatch& batch) const;
  void append_leaves(std::span<const uint32_t> leaves, RowBatch& batch) const;
  void read_leaf(const uint8_t* page, size_t first_row, RowBatch& batch) const;
  void read_record(const Record& whole, size_t row, RowBatch& batch) const;
  void learn_layout(const uint8_t* record, const RecordLayouts::Key& key,
                    RecordLayouts::Layout& layout) const;
  void use_default(const Stored& column, int64_t rowid, size_t row, RowBatch& batch) const;
  [[nodiscard]] std::string join_long_record(const uint8_t* start, uint64_t size,
                                             const uint8_t* page_end) const;
  [[gnu::cold, noreturn]] void fail(std::string_view cause) const;

  InputFile file_;
  std::string table_;
  size_t page_bytes_ = 0;
  size_t usable_bytes_ = 0;  // of a page, without the room that extensions reserve
  uint64_t page_count_ = 0;
  std::vector<uint32_t> leaves_;
  size_t leaves_in_a_batch_ = 1;
  size_t number_columns_;
  bool has_text_column_;
  std::vector<Stored> stored_;  // in order of position
  std::vector<size_t> rowid_outputs_;
  std::vector<size_t> missing_outputs_;
  mutable std::atomic<uint64_t> overflow_pages_read_ = 0;
  mutable std::mutex defaults_mutex_;
  mutable std::map<size_t, Default> defaults_;  // by position
};

}  // namespace accelkit::sqlite
