#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "base/parallel.h"
#include "model/event_store.h"
#include "readers/sqlite/table_file.h"

namespace accelkit::sqlite {

// Computes a number for each row from some of a table's columns. NULL arrives as no_value, and so
// does every value of a column that the table lacks.
struct Formula {
  using Inputs = std::span<const int64_t* const>;

  std::vector<std::string> columns;
  std::function<void(Inputs, std::span<int64_t> results)> evaluate;
};

// As in formula(std::minus(), "end", "start").
template <class Compute, class... Names>
Formula formula(Compute compute, const Names&... columns) {
  return {{columns...}, [compute](Formula::Inputs inputs, std::span<int64_t> results) {
            [&]<size_t... Index>(std::index_sequence<Index...>) {
              for (size_t row = 0; row < results.size(); ++row)
                results[row] = compute(inputs[Index][row]...);
            }(std::index_sequence_for<Names...>());
          }};
}

Formula column(const std::string& name);
Formula constant(int64_t value);
// The first of the two that is not NULL.
Formula either(const std::string& first, const std::string& second);

struct ValueSource {
  Value column;
  Formula formula;
};

// A column of indexes. Each distinct key is translated once, and never two at a time, so
// translators may add to the trace's lists. Only one source of a scan may have a text column, which
// is the key wherever the formula gives no_value.
struct RefSource {
  Ref column;
  Formula key;
  std::function<uint32_t(int64_t)> from_number;
  std::string text_column = {};
  std::function<uint32_t(std::string_view)> from_text = {};
};

// A column of indexes whose key is three columns together.
RefSource ref_from_three(Ref column, const std::array<std::string, 3>& keys,
                         std::function<uint32_t(int64_t, int64_t, int64_t)> translate);

// Some of a table's rows: those for which no condition gives 0. The rowids only save time.
struct Selection {
  std::vector<Formula> conditions = {};
  RowidRange rowids = {};
};

// How one table fills one kind of events.
struct TableScan {
  std::string table;
  std::vector<ValueSource> values;
  std::vector<RefSource> refs;
  Selection selection = {};
};

// Reads a table in batches, on all cores. After turn.wait(), `visit` sees them in rowid order. Only
// the sources of `fields` are read, and a column with no source is "not known". Throws Error for a
// time beyond max_time.
void scan_table(const Database& database, const TableScan& scan, Fields fields,
                const std::function<void(Events&, Turn& turn)>& visit);

// Packs a batch, waits for its turn, and appends it.
void store_batch(const Events& batch, EventStore& store, Turn& turn);

}  // namespace accelkit::sqlite
