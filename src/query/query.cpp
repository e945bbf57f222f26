#include "query/query.h"

#include "base/error.h"
#include "query/sql_errors.h"
#include "query/sql_functions.h"
#include "query/virtual_tables.h"

namespace accelkit {
namespace {

using Connection = std::unique_ptr<sqlite3, int (*)(sqlite3*)>;
using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

// About a millisecond's worth of SQLite's instructions.
constexpr int steps_between_checks = 100'000;

int allow_only_reading(void* /*data*/, int action, const char* first, const char* second,
                       const char* /*schema*/, const char* /*trigger*/) {
  switch (action) {
    case SQLITE_SELECT:
    case SQLITE_READ:
    case SQLITE_RECURSIVE:
      return SQLITE_OK;
    case SQLITE_FUNCTION:  // Both of these run code that the caller chooses.
      return sqlite3_stricmp(second, "load_extension") == 0 ||
                     sqlite3_stricmp(second, "fts3_tokenizer") == 0
                 ? SQLITE_DENY
                 : SQLITE_OK;
    case SQLITE_UPDATE:  // SQLite asks this while it declares a virtual table, and writes nothing.
      return sqlite3_stricmp(first, "sqlite_master") == 0 ? SQLITE_OK : SQLITE_DENY;
    default:
      return SQLITE_DENY;
  }
}

// The connection has no file. The trace is opened apart from it, by its reader.
Connection open_connection() {
  // Counting memory takes a global lock on every allocation.
  [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  sqlite3* handle = nullptr;
  const int status =
      sqlite3_open_v2(":memory:", &handle, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, nullptr);
  Connection connection(handle, sqlite3_close);
  if (status != SQLITE_OK) throw Error("cannot start SQLite: {}", sqlite3_errstr(status));
  sqlite3_limit(handle, SQLITE_LIMIT_ATTACHED, 0);
  sqlite3_limit(handle, SQLITE_LIMIT_WORKER_THREADS, static_cast<int>(worker_count() - 1));
  sqlite3_db_config(handle, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
  // Otherwise a misspelt column in double quotes would silently be a text.
  sqlite3_db_config(handle, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
  // Sorts and subqueries may take 32 MB before they move to a temporary file.
  sqlite3_exec(handle, "PRAGMA cache_size = -32000", nullptr, nullptr, nullptr);
  sqlite3_set_authorizer(handle, allow_only_reading, nullptr);
  add_sql_functions(handle);
  return connection;
}

class Query {
 public:
  Query(const std::string& sql, QueryInput input) : tables_(connection_.get(), std::move(input)) {
    prepare(sql);
    const auto check = [](void* data) {
      auto& tables = *static_cast<VirtualTables*>(data);
      return tables.guarded([&] { tables.input().check_cancelled(); });
    };
    sqlite3_progress_handler(connection_.get(), steps_between_checks, check, &tables_);
    step();
  }

  [[nodiscard]] std::vector<Heading> headings() const {
    std::vector<Heading> headings;
    std::set<std::string> taken;
    for (int i = 0; i < sqlite3_column_count(statement_.get()); ++i) {
      const std::string name = sqlite3_column_name(statement_.get(), i);
      std::string title = name;
      for (int repeat = 1; !taken.insert(title).second; ++repeat)
        title = fmt::format("{}:{}", name, repeat);
      const bool is_text =
          sqlite3_stricmp(sqlite3_column_decltype(statement_.get(), i), "TEXT") == 0 ||
          (has_row_ && sqlite3_column_type(statement_.get(), i) == SQLITE_TEXT);
      headings.push_back({title, is_text ? Unit::text : Unit::number});
    }
    return headings;
  }

  void write_rows(const RowSink& sink) {
    Row row(sqlite3_column_count(statement_.get()));
    for (; has_row_; step()) {
      for (size_t i = 0; i < row.size(); ++i) read_cell(static_cast<int>(i), row[i]);
      sink(row);
    }
  }

 private:
  void prepare(const std::string& sql) {
    if (sql.find('\0') != std::string::npos) throw UsageError("the SQL holds a null character");
    sqlite3_stmt* prepared = nullptr;
    const char* rest = nullptr;
    const int status = sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &prepared, &rest);
    statement_.reset(prepared);
    tables_.rethrow_failure();
    if (status == SQLITE_AUTH || (statement_ && sqlite3_stmt_readonly(prepared) == 0))
      throw UsageError("a query can only read; write one SELECT, which may begin with WITH");
    if (status != SQLITE_OK) throw UsageError("{}", explain_mistake(connection_.get(), sql));
    if (!statement_ || sqlite3_column_count(prepared) == 0)
      throw UsageError("the SQL has no SELECT; try: select * from work limit 10");
    if (sqlite3_bind_parameter_count(prepared) > 0)
      throw UsageError("the SQL has a parameter, such as ? or $name; write its value in its place");

    const int next_status = sqlite3_prepare_v2(connection_.get(), rest, -1, &prepared, nullptr);
    const Statement second(prepared, sqlite3_finalize);
    if (next_status != SQLITE_OK || second) {
      throw UsageError("in the SQL, at {}: a query is one statement; WITH can name its parts",
                       place_in(sql, rest - sql.c_str()));
    }
  }

  void step() {
    const int status = sqlite3_step(statement_.get());
    has_row_ = status == SQLITE_ROW;
    if (has_row_ || status == SQLITE_DONE) return;
    tables_.rethrow_failure();
    if (status == SQLITE_NOMEM) throw std::bad_alloc();
    const bool is_disk = status == SQLITE_FULL || status == SQLITE_IOERR;
    throw Error("the query failed: {}{}", sqlite3_errmsg(connection_.get()),
                is_disk ? "; set TMPDIR to a disk with room" : "");
  }

  void read_cell(int column, Cell& cell) const {
    sqlite3_value* value = sqlite3_column_value(statement_.get(), column);
    const int type = sqlite3_value_type(value);
    if (type == SQLITE_NULL) {
      cell = {};
    } else if (type == SQLITE_INTEGER) {
      cell = static_cast<int64_t>(sqlite3_value_int64(value));
    } else if (type == SQLITE_FLOAT) {
      cell = sqlite3_value_double(value);
    } else {
      const auto* bytes = static_cast<const char*>(sqlite3_value_blob(value));
      if (!std::holds_alternative<std::string>(cell)) cell = std::string();
      std::get<std::string>(cell) = std::string_view(bytes, sqlite3_value_bytes(value));
    }
  }

  Connection connection_ = open_connection();
  VirtualTables tables_;
  Statement statement_{nullptr, sqlite3_finalize};
  bool has_row_ = false;
};

}  // namespace

Table run_query(const std::string& sql, QueryInput input) {
  const auto query = std::make_shared<Query>(sql, std::move(input));
  return {query->headings(), [query](const RowSink& sink) { query->write_rows(sink); }, "query",
          "Query"};
}

}  // namespace accelkit
