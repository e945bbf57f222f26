#include "query/virtual_tables.h"

#include "base/error.h"
#include "base/text.h"

namespace accelkit {
namespace {

std::string declaration_of(const TableDef& table, size_t jobs) {
  std::vector<std::string> columns;
  for (const TableColumn& column : table.columns) {
    columns.push_back(fmt::format("\"{}\" {}{}", column.name,
                                  column.type == ColumnType::text ? "TEXT" : "INTEGER",
                                  column.is_shown(jobs) ? "" : " HIDDEN"));
  }
  return fmt::format("CREATE TABLE x({})", join(columns, ", "));
}

// SQLite's last bit stands for all further columns, and TableUse has no more bits than that.
static_assert(value_count + ref_count <= 58, "a table may have at most 63 columns");

}  // namespace

struct VirtualTables::Callbacks {
  struct Instance : sqlite3_vtab, Binding {};
  struct Cursor : sqlite3_vtab_cursor, Binding {
    std::unique_ptr<RowCursor> rows;
    bool has_row = false;
  };

  static int connect(sqlite3* database, void* data, int /*count*/, const char* const* /*words*/,
                     sqlite3_vtab** made, char** /*error*/) {
    const Binding& binding = *static_cast<Binding*>(data);
    return binding.owner->guarded([&] {
      const std::string sql = declaration_of(*binding.table, binding.owner->input_.jobs.size());
      if (sqlite3_declare_vtab(database, sql.c_str()) != SQLITE_OK)
        throw Error("cannot declare {}: {}", binding.table->name, sqlite3_errmsg(database));
      *made = new Instance{{}, binding};
    });
  }

  static int disconnect(sqlite3_vtab* instance) {
    delete static_cast<Instance*>(instance);
    return SQLITE_OK;
  }

  // SQLite asks for several plans and does not say which it takes, so the rows must serve all.
  static int best_index(sqlite3_vtab* base, sqlite3_index_info* offer) {
    const auto& instance = *static_cast<Instance*>(base);
    VirtualTables& owner = *instance.owner;
    return owner.guarded([&] {
      offer->idxNum = static_cast<int>(owner.plans_.size());
      const ScanPlan& plan = owner.plans_.emplace_back(*instance.table, *offer);
      TableUse& use = owner.uses_[owner.use_of(*instance.table)];
      use.columns |= offer->colUsed;
      use.kinds |= plan.kinds();
    });
  }

  static int open(sqlite3_vtab* base, sqlite3_vtab_cursor** made) {
    const Binding& binding = *static_cast<Instance*>(base);
    return binding.owner->guarded([&] { *made = new Cursor{{}, binding}; });
  }

  static int close(sqlite3_vtab_cursor* cursor) {
    delete static_cast<Cursor*>(cursor);
    return SQLITE_OK;
  }

  static int filter(sqlite3_vtab_cursor* base, int plan, const char* /*text*/, int count,
                    sqlite3_value** values) {
    auto& cursor = *static_cast<Cursor*>(base);
    VirtualTables& owner = *cursor.owner;
    return owner.guarded([&] {
      if (!owner.store_) owner.store_.emplace(owner.input_, owner.uses_);
      cursor.rows = owner.plans_[plan].run(*owner.store_, owner.use_of(*cursor.table),
                                           std::span(values, count));
      cursor.has_row = cursor.rows->next();
    });
  }

  static int next(sqlite3_vtab_cursor* base) {
    auto& cursor = *static_cast<Cursor*>(base);
    return cursor.owner->guarded([&] { cursor.has_row = cursor.rows->next(); });
  }

  static int eof(sqlite3_vtab_cursor* cursor) {
    return static_cast<Cursor*>(cursor)->has_row ? 0 : 1;
  }

  static int column(sqlite3_vtab_cursor* base, sqlite3_context* result, int index) {
    auto& cursor = *static_cast<Cursor*>(base);
    return cursor.owner->guarded([&] {
      const int64_t value = cursor.rows->value(index);
      if (value == no_value) return sqlite3_result_null(result);
      if (cursor.table->columns[index].type == ColumnType::integer)
        return sqlite3_result_int64(result, value);
      const std::string& text = cursor.owner->store_->texts()[value];
      sqlite3_result_text(result, text.data(), static_cast<int>(text.size()), SQLITE_STATIC);
    });
  }

  static int rowid(sqlite3_vtab_cursor* base, sqlite3_int64* rowid) {
    auto& cursor = *static_cast<Cursor*>(base);
    return cursor.owner->guarded([&] { *rowid = cursor.rows->rowid(); });
  }

  // Without xCreate a table exists under its module's name, and without xUpdate it is read-only.
  static constexpr sqlite3_module module{.xConnect = connect,
                                         .xBestIndex = best_index,
                                         .xDisconnect = disconnect,
                                         .xOpen = open,
                                         .xClose = close,
                                         .xFilter = filter,
                                         .xNext = next,
                                         .xEof = eof,
                                         .xColumn = column,
                                         .xRowid = rowid};
};

VirtualTables::VirtualTables(sqlite3* database, QueryInput input) : input_(std::move(input)) {
  for (const TableDef& table : all_tables()) {
    Binding& binding = bindings_.emplace_back(Binding{this, &table});
    const std::string name(table.name);
    if (sqlite3_create_module(database, name.c_str(), &Callbacks::module, &binding) != SQLITE_OK)
      throw Error("cannot add the table {}: {}", name, sqlite3_errmsg(database));
  }
}

void VirtualTables::rethrow_failure() const {
  if (failure_) std::rethrow_exception(failure_);
}

size_t VirtualTables::use_of(const TableDef& table) {
  const size_t index = std::ranges::find(uses_, &table, &TableUse::table) - uses_.begin();
  if (index == uses_.size()) uses_.push_back({&table});
  return index;
}

}  // namespace accelkit
