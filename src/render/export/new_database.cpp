#include "render/export/new_database.h"

#include <sqlite3.h>

#include <filesystem>
#include <vector>

#include "base/column.h"
#include "base/error.h"
#include "base/text.h"

namespace accelkit {

NewDatabase::NewDatabase(const std::string& path, std::string name)
    : name_(std::move(name)), handle_(nullptr, sqlite3_close) {
  sqlite3* handle = nullptr;
  // Absolute, so that it is never taken for a URI. Without locks, which Lustre may refuse and
  // nobody needs: the file has a name of its own until it is whole.
  const int result = sqlite3_open_v2(std::filesystem::absolute(path).c_str(), &handle,
                                     SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, "unix-none");
  handle_.reset(handle);
  check(result);
  execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN");
}

void NewDatabase::check(int result) const {
  if (result != SQLITE_OK && result != SQLITE_DONE) {
    throw Error("cannot write {}: {}", name_, sqlite3_errmsg(handle_.get()));
  }
}

void NewDatabase::execute(const std::string& sql) {
  check(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

void NewDatabase::create(const Table& table) {
  execute(fmt::format("CREATE TABLE IF NOT EXISTS {} ({})", table.name, table.columns));
}

void NewDatabase::insert(const Table& table, std::initializer_list<Field> row) {
  auto known = inserts_.find(&table);
  if (known == inserts_.end()) {
    create(table);
    const std::string sql = fmt::format("INSERT INTO {} VALUES ({})", table.name,
                                        join(std::vector<std::string>(row.size(), "?"), ","));
    sqlite3_stmt* prepared = nullptr;
    check(sqlite3_prepare_v2(handle_.get(), sql.c_str(), -1, &prepared, nullptr));
    known = inserts_.emplace(&table, Statement(prepared, sqlite3_finalize)).first;
  }
  sqlite3_stmt* statement = known->second.get();
  int column = 0;
  for (const Field& field : row) {
    ++column;
    if (const auto* text = std::get_if<std::string_view>(&field)) {
      check(sqlite3_bind_text64(statement, column, text->empty() ? "" : text->data(), text->size(),
                                SQLITE_STATIC, SQLITE_UTF8));
    } else if (const int64_t number = std::get<int64_t>(field); number != no_value) {
      check(sqlite3_bind_int64(statement, column, number));
    } else {
      check(sqlite3_bind_null(statement, column));
    }
  }
  check(sqlite3_step(statement));
  sqlite3_reset(statement);
}

void NewDatabase::finish() {
  execute("COMMIT");
}

}  // namespace accelkit
