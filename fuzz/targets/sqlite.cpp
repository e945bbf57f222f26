// The reader of a SQLite table's pages. The input is a database with a table t: see seeds.py.
#include <fstream>

#include "base/temporary_folder.h"
#include "harness.h"
#include "readers/sqlite/table_file.h"

namespace accelkit {

bool fuzz(std::string_view input) {
  if (!input.starts_with(sqlite::file_magic)) return false;
  // SQLite resolves links, so it cannot open a file in memory by its path in /proc.
  const TemporaryFolder scratch(temporary_place());
  const std::string path = scratch.path() + "/input";
  std::ofstream(path) << input;

  const sqlite::Database database(path);
  const std::vector<std::string> columns{"c", "rowid", "a", "missing", "b"};
  for (const auto& [rowids, text_column] :
       {std::pair{sqlite::RowidRange{}, "s"}, {{}, ""}, {{100, 5000}, "s"}}) {
    const sqlite::TableFile table(database, "t", columns, text_column, rowids, 64);
    sqlite::RowBatch batch;
    size_t rows = 0;
    for (size_t index = 0; index < table.batch_count(); ++index) {
      table.read(index, batch);
      rows += batch.size;
      require(rows <= input.size() && (batch.texts.empty() || batch.texts.size() == batch.size));
      for (const Column<int64_t>& column : batch.numbers) require(column.size() == batch.size);
      // Copying each text lets the sanitizer check where it points.
      for (const std::string_view text : batch.texts) require(std::string(text) == text);
    }
  }
  return true;
}

}  // namespace accelkit
