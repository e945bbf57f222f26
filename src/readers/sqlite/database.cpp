#include "readers/sqlite/database.h"

#include <sqlite3.h>

#include <filesystem>

#include "base/column.h"
#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/process.h"
#include "base/text.h"

namespace accelkit::sqlite {
namespace {

namespace fs = std::filesystem;

// The header's layout: https://sqlite.org/fileformat.html#the_database_header
void check_complete(const std::string& path) {
  constexpr size_t header_bytes = 100;
  const InputFile file(path);
  const std::string header = file.head(header_bytes);
  if (header.size() < header_bytes) {
    throw Error("{}: the file is truncated, at {} bytes; copy or export it again", path,
                header.size());
  }
  const auto big_endian = [&](size_t offset, size_t bytes) {
    uint64_t value = 0;
    for (const char byte : header.substr(offset, bytes)) {
      value = value << 8 | static_cast<uint8_t>(byte);
    }
    return value;
  };
  const uint64_t page_bytes = big_endian(16, 2) == 1 ? 65536 : big_endian(16, 2);
  const bool page_count_is_current = big_endian(24, 4) == big_endian(92, 4);
  const uint64_t expected = page_bytes * big_endian(28, 4);
  if (page_count_is_current && file.size() < expected) {
    throw Error("{}: the file is truncated, at {} of {} bytes; copy or export it again", path,
                file.size(), expected);
  }

  // An immutable connection ignores a journal, and would read half of a transaction.
  for (const char* suffix : {"-wal", "-journal"}) {
    const std::string journal = fs::canonical(path).string() + suffix;
    if (fs::exists(journal) && InputFile(journal).head(4).find_first_not_of('\0') != header.npos) {
      throw Error(
          "{}: {} holds changes that are not in it yet; let the program that writes it finish, or "
          "put both in a writable folder and run: sqlite3 {} .tables",
          path, journal, shell_quoted(as_operand(fs::canonical(path).filename())));
    }
  }
}

std::string immutable_uri(const std::string& path) {
  std::string uri = "file://";
  for (const char c : fs::absolute(path).string()) {
    uri += c == '%' || c == '?' || c == '#' ? fmt::format("%{:02X}", c) : std::string(1, c);
  }
  return uri + "?immutable=1";
}

}  // namespace

int64_t ResultRow::number(int column) const {
  if (sqlite3_column_type(statement_, column) == SQLITE_NULL) return no_value;
  return sqlite3_column_int64(statement_, column);
}

std::string_view ResultRow::text(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {bytes, static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
}

Database::Database(std::string path) : path_(std::move(path)), handle_(nullptr, sqlite3_close) {
  // Counting memory takes a global lock on every allocation.
  [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  check_complete(path_);
  sqlite3* handle = nullptr;
  const int status =
      sqlite3_open_v2(immutable_uri(path_).c_str(), &handle,
                      SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(handle);
  if (status != SQLITE_OK) fail();
  query("PRAGMA trusted_schema = OFF");
}

void Database::query(const std::string& sql, const std::function<void(ResultRow)>& visit) const {
  sqlite3_stmt* prepared = nullptr;
  if (sqlite3_prepare_v2(handle(), sql.c_str(), -1, &prepared, nullptr) != SQLITE_OK) fail();
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(prepared, sqlite3_finalize);
  int status = SQLITE_ROW;
  while ((status = sqlite3_step(prepared)) == SQLITE_ROW) {
    if (visit) visit(ResultRow(prepared));
  }
  if (status != SQLITE_DONE) fail();
}

std::set<std::string> Database::tables() const {
  std::set<std::string> names;
  query("SELECT name FROM sqlite_master WHERE type = 'table'",
        [&](ResultRow row) { names.emplace(row.text(0)); });
  return names;
}

std::set<std::string> Database::columns(const std::string& table) const {
  std::set<std::string> names;
  query(fmt::format("PRAGMA table_info({})", csv_quoted(table)),
        [&](ResultRow row) { names.emplace(row.text(1)); });
  return names;
}

void Database::fail() const {
  const int code = sqlite3_errcode(handle());
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) {
    throw Error("{}: the database is damaged ({}); copy or export it again", path_,
                sqlite3_errmsg(handle()));
  }
  throw Error("{}: {}", path_, sqlite3_errmsg(handle()));
}

}  // namespace accelkit::sqlite
