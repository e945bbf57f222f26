// Stepping through a query's rows costs more than reading them. Here each worker instead runs a
// query over a range of rowids whose WHERE clause calls store_row(), which stores its arguments
// straight into the columns and is true only when the room for them is full.
#include "readers/sqlite/scan.h"

#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <deque>
#include <filesystem>
#include <mutex>
#include <unordered_map>

#include "base/error.h"
#include "base/parallel.h"
#include "base/text.h"

namespace accelkit::sqlite {
namespace {

// The rows that all workers together have mapped at a time. Mapped pages count as resident memory,
// and mapping anew after each part releases them.
constexpr uint64_t rows_in_flight = 1 << 17;
constexpr uint64_t min_part_rows = 1 << 13;

int64_t number_in(sqlite3_value* value) {
  const int64_t number = sqlite3_value_int64(value);
  return number == 0 && sqlite3_value_type(value) == SQLITE_NULL ? no_value : number;
}

// The keys that any worker has translated.
struct Translations {
  const RefSource* source;
  std::unordered_map<int64_t, uint32_t> numbers;
  std::unordered_map<std::string, uint32_t> texts;
};

// One worker's lock-free cache in front of Translations.
class Translator {
 public:
  Translator(Translations& shared, std::mutex& mutex)
      : shared_(shared), mutex_(mutex), may_be_text_(shared.source->from_text) {}

  uint32_t operator()(sqlite3_value* key) {
    if (may_be_text_ && sqlite3_value_type(key) == SQLITE_TEXT) {
      const auto* bytes = static_cast<const char*>(sqlite3_value_blob(key));
      return translate(std::string_view(bytes, sqlite3_value_bytes(key)));
    }
    const int64_t number = number_in(key);
    auto& slot = numbers_[(static_cast<uint64_t>(number) * 0x9e3779b97f4a7c15) >> (64 - slot_bits)];
    if (slot.key != number || slot.ref == no_row) {
      slot = {number, look_up(shared_.numbers, number, shared_.source->from_number).second};
    }
    return slot.ref;
  }

 private:
  static constexpr int slot_bits = 11;
  template <class Key>
  struct Slot {
    Key key{};
    uint32_t ref = no_row;
  };

  uint32_t translate(std::string_view text) {
    auto& slot = texts_[std::hash<std::string_view>{}(text) % texts_.size()];
    if (slot.key != text || slot.ref == no_row) {
      const auto& [kept, ref] =
          look_up(shared_.texts, std::string(text), shared_.source->from_text);
      slot = {kept, ref};
    }
    return slot.ref;
  }

  template <class Map, class Translate>
  [[gnu::noinline]] const typename Map::value_type& look_up(Map& known, typename Map::key_type key,
                                                            const Translate& translate) {
    const std::lock_guard lock(mutex_);
    const auto [entry, is_new] = known.try_emplace(std::move(key));
    if (is_new) entry->second = translate(entry->first);
    return *entry;
  }

  Translations& shared_;
  std::mutex& mutex_;
  bool may_be_text_;
  std::array<Slot<int64_t>, 1 << slot_bits> numbers_;
  std::array<Slot<std::string_view>, 1 << slot_bits> texts_;
};

// The columns to fill and the query's arguments, values first.
struct Plan {
  std::string select;
  std::vector<int64_t*> values;
  std::vector<uint32_t*> refs;
  std::deque<Translations> translations;
  std::mutex mutex;
};

// A range of rowids and the rows set aside for it.
struct Part {
  int64_t first_rowid;
  int64_t last_rowid;
  uint64_t first_row;
  uint64_t capacity;
  RowIndex filled = 0;
  ScanResult result = {};
};

class alignas(64) Worker {
 public:
  Worker(const std::string& path, Plan& plan) : database_(path), plan_(plan) {
    translators_.reserve(plan.translations.size());
    for (Translations& shared : plan.translations) translators_.emplace_back(shared, plan.mutex);
    sqlite3_create_function(database_.handle(), "store_row", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                            this, store_row, nullptr, nullptr);
  }

  void read(Part& part) {
    database_.query(fmt::format("PRAGMA mmap_size = {}", int64_t{1} << 40));
    // Rowids nearly always run without gaps, and then counting rows spares comparing each rowid.
    if (store_rows(part, fmt::format("rowid >= {}", part.first_rowid)) > part.last_rowid) {
      store_rows(part, fmt::format("rowid BETWEEN {} AND {}", part.first_rowid, part.last_rowid));
    }
    database_.query("PRAGMA mmap_size = 0");
    part.filled = static_cast<RowIndex>(row_ - part.first_row);
  }

 private:
  // Returns the rowid that filled the part, or the largest possible one if the rows ran out.
  int64_t store_rows(const Part& part, const std::string& rowids) {
    row_ = part.first_row;
    end_row_ = part.first_row + part.capacity;
    int64_t last = std::numeric_limits<int64_t>::max();
    database_.query(fmt::format("{} AND {} LIMIT 1", plan_.select, rowids),
                    [&](ResultRow row) { last = row.number(0); });
    return last;
  }

  static void store_row(sqlite3_context* context, int /*count*/, sqlite3_value** argument) {
    auto& worker = *static_cast<Worker*>(sqlite3_user_data(context));
    const size_t row = worker.row_++;
    if (worker.row_ == worker.end_row_) sqlite3_result_int(context, 1);
    try {
      for (int64_t* column : worker.plan_.values) column[row] = number_in(*argument++);
      auto translator = worker.translators_.begin();
      for (uint32_t* column : worker.plan_.refs) column[row] = (*translator++)(*argument++);
    } catch (const std::exception& error) {  // must not unwind through SQLite
      sqlite3_result_error(context, error.what(), -1);
    }
  }

  Database database_;
  Plan& plan_;
  std::vector<Translator> translators_;
  uint64_t row_ = 0;
  uint64_t end_row_ = 0;
};

std::vector<Part> divide(const Database& database, const std::string& table,
                         const Selection& selection) {
  int64_t first = no_value;
  int64_t last = no_value;
  // In one SELECT, min and max would read the whole table.
  database.query(
      fmt::format("SELECT (SELECT min(rowid) FROM {0}), (SELECT max(rowid) FROM {0})", table),
      [&](ResultRow row) { first = row.number(0), last = row.number(1); });
  if (last == no_value) return {};
  first = std::max(first, selection.first_rowid);
  last = std::min(last, selection.last_rowid);
  if (first > last) return {};

  // A row takes at least 6 bytes, so rowids that span more than this have wide gaps.
  const uint64_t span = static_cast<uint64_t>(last) - static_cast<uint64_t>(first);
  if (span > std::filesystem::file_size(database.path()) / 6) {
    uint64_t rows = 0;
    database.query("SELECT count(*) FROM " + table, [&](ResultRow row) { rows = row.number(0); });
    return {{first, last, 0, std::max<uint64_t>(rows, 1)}};
  }

  const uint64_t part_rows = std::max(min_part_rows, rows_in_flight / worker_count());
  std::vector<Part> parts;
  for (uint64_t row = 0; row <= span; row += part_rows) {
    const uint64_t rows = std::min(part_rows, span + 1 - row);
    const int64_t rowid = first + static_cast<int64_t>(row);
    parts.push_back({rowid, rowid + static_cast<int64_t>(rows - 1), row, rows});
  }
  return parts;
}

void make_plan(const TableScan& scan, Events& events, Plan& plan) {
  std::vector<std::string> arguments;
  for (size_t i = 0; i < value_count; ++i) {
    const auto column = static_cast<Value>(i);
    if (!events.fields().has(column)) continue;
    const auto source = std::ranges::find(scan.values, column, &ValueSource::column);
    if (source == scan.values.end()) {
      std::ranges::fill(events[column], no_value);
      continue;
    }
    arguments.push_back(source->sql);
    plan.values.push_back(events[column].data());
  }
  for (size_t i = 0; i < ref_count; ++i) {
    const auto column = static_cast<Ref>(i);
    if (!events.fields().has(column)) continue;
    const auto source = std::ranges::find(scan.refs, column, &RefSource::column);
    if (source == scan.refs.end()) {
      std::ranges::fill(events[column], 0);
      continue;
    }
    arguments.push_back(source->sql);
    plan.refs.push_back(events[column].data());
    plan.translations.push_back({&*source, {}, {}});
  }
  std::string store = fmt::format("store_row({})", join(arguments, ", "));
  for (const std::string& condition : {scan.condition, scan.selection.condition}) {
    if (!condition.empty()) store = fmt::format("CASE WHEN {} THEN {} END", condition, store);
  }
  plan.select = fmt::format("SELECT rowid FROM {} WHERE {}", scan.table, store);
}

void check_times(const Database& database, const TableScan& scan, const Events& events,
                 Part& part) {
  for (const Value column : {Value::start, Value::duration}) {
    if (!events.fields().has(column)) continue;
    for (const int64_t time : events[column].subspan(part.first_row, part.filled)) {
      if (time >= 0 && time < max_time) continue;
      if (time == no_value) {
        ++part.result.untimed;
      } else if (time <= -max_time || time >= max_time) {
        throw Error("{}: table {} holds an impossible time, {} ns; export it again",
                    database.path(), scan.table, time);
      } else if (column == Value::duration) {
        ++part.result.backwards;
      }
    }
  }
}

}  // namespace

ScanResult scan_table(const Database& database, const TableScan& scan, Events& events) {
  std::vector<Part> parts = divide(database, scan.table, scan.selection);
  if (parts.empty()) return {};
  events.resize(parts.back().first_row + parts.back().capacity);
  Plan plan;
  make_plan(scan, events, plan);

  std::vector<std::unique_ptr<Worker>> workers(worker_count());
  parallel_for(parts.size(), [&](size_t part, size_t worker) {
    if (!workers[worker]) workers[worker] = std::make_unique<Worker>(database.path(), plan);
    workers[worker]->read(parts[part]);
    check_times(database, scan, events, parts[part]);
  });

  ScanResult result;
  RowIndex rows = 0;
  for (const Part& part : parts) {
    events.move_rows(static_cast<RowIndex>(part.first_row), rows, part.filled);
    rows += part.filled;
    result.untimed += part.result.untimed;
    result.backwards += part.result.backwards;
  }
  events.resize(rows);
  return result;
}

}  // namespace accelkit::sqlite
