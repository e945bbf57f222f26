#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <string_view>

struct sqlite3;
struct sqlite3_stmt;

namespace accelkit::sqlite {

inline constexpr std::string_view file_magic{"SQLite format 3\0", 16};

// The current row of a query.
class ResultRow {
 public:
  explicit ResultRow(sqlite3_stmt* statement) : statement_(statement) {}

  [[nodiscard]] int64_t number(int column) const;  // no_value for NULL
  [[nodiscard]] std::string_view text(int column) const;

 private:
  sqlite3_stmt* statement_;
};

// A connection, for one thread, that never writes, locks or leaves a file beside the database.
// Every failure is an Error that names the file.
class Database {
 public:
  // Refuses a file that is cut short or that another program has not finished writing.
  explicit Database(std::string path);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] sqlite3* handle() const { return handle_.get(); }

  void query(const std::string& sql, const std::function<void(ResultRow)>& visit = {}) const;

  [[nodiscard]] std::set<std::string> tables() const;
  [[nodiscard]] std::set<std::string> columns(const std::string& table) const;

 private:
  [[noreturn]] void fail() const;

  std::string path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

}  // namespace accelkit::sqlite
