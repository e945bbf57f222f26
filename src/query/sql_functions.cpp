#include "query/sql_functions.h"

#include <cmath>

#include "model/kernel_names.h"

namespace accelkit {
namespace {

void find_base_name(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) try {
  const auto* name = reinterpret_cast<const char*>(sqlite3_value_text(arguments[0]));
  if (name == nullptr) return;
  sqlite3_result_text(context, base_name(name).c_str(), -1, SQLITE_TRANSIENT);
} catch (const std::bad_alloc&) {
  sqlite3_result_error_nomem(context);
}

struct Sample {
  std::vector<double> values;
  double percent;
};

bool is_number(sqlite3_value* value) {
  const int type = sqlite3_value_numeric_type(value);
  return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

void add_to_sample(sqlite3_context* context, int count, sqlite3_value** arguments) try {
  if (sqlite3_value_type(arguments[0]) == SQLITE_NULL) return;
  if (!is_number(arguments[0]))
    return sqlite3_result_error(context, "median() and percentile() take numbers", -1);
  const double percent = count == 1 ? 50 : sqlite3_value_double(arguments[1]);
  if (percent < 0 || percent > 100 || (count > 1 && !is_number(arguments[1])))
    return sqlite3_result_error(context, "percentile() takes a percent from 0 to 100", -1);
  auto** sample = static_cast<Sample**>(sqlite3_aggregate_context(context, sizeof(Sample*)));
  if (sample == nullptr) throw std::bad_alloc();
  if (*sample == nullptr) *sample = new Sample{{}, percent};
  (*sample)->values.push_back(sqlite3_value_double(arguments[0]));
} catch (const std::bad_alloc&) {
  sqlite3_result_error_nomem(context);
}

// It interpolates between the two nearest values, as NumPy does.
void finish_percentile(sqlite3_context* context) {
  auto** state = static_cast<Sample**>(sqlite3_aggregate_context(context, 0));
  const std::unique_ptr<Sample> sample(state == nullptr ? nullptr : *state);
  if (!sample || sample->values.empty()) return;
  std::vector<double>& values = sample->values;
  const double place = sample->percent * static_cast<double>(values.size() - 1) / 100;
  const auto below = values.begin() + static_cast<ptrdiff_t>(place);
  std::nth_element(values.begin(), below, values.end());
  const double above =
      below + 1 == values.end() ? *below : *std::min_element(below + 1, values.end());
  sqlite3_result_double(context, std::lerp(*below, above, place - std::floor(place)));
}

}  // namespace

void add_sql_functions(sqlite3* database) {
  constexpr int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
  sqlite3_create_function(database, "base_name", 1, flags, nullptr, find_base_name, nullptr,
                          nullptr);
  for (const auto& [name, count] : {std::pair("median", 1), std::pair("percentile", 2)}) {
    sqlite3_create_function(database, name, count, flags, nullptr, nullptr, add_to_sample,
                            finish_percentile);
  }
}

}  // namespace accelkit
