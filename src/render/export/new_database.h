#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

struct sqlite3;
struct sqlite3_stmt;

namespace accelkit {

// Fills an empty SQLite file. It keeps no journal, so the file is good only after finish().
class NewDatabase {
 public:
  struct Table {
    const char* name;
    const char* columns;  // as in CREATE TABLE
  };
  using Field = std::variant<int64_t, std::string_view>;  // no_value is NULL

  // Errors call the file `name`.
  NewDatabase(const std::string& path, std::string name);

  // A table, which must outlive this, is made with its first row if not before.
  void create(const Table& table);
  void insert(const Table& table, std::initializer_list<Field> row);
  void finish();

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  void check(int result) const;
  void execute(const std::string& sql);

  std::string name_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  std::map<const Table*, Statement> inserts_;
};

}  // namespace accelkit
