#include <algorithm>

#include "base/error.h"
#include "base/message.h"
#include "base/numbers.h"
#include "base/text.h"
#include "compat/dynamic_tiling/job.h"

namespace accelkit::dynamic_tiling {
namespace {

constexpr int max_length = 1 << 20;

// Returns the index of a column, or nothing for a transpose that the file leaves out.
std::optional<size_t> find_column(const std::string& path, const tune::Cases& table, size_t place) {
  const std::vector<std::string> titles = split(shape_header, ',');
  const auto found = std::ranges::find(table.columns, folded(titles[place]),
                                       [](const auto& column) { return folded(column.title); });
  if (found != table.columns.end()) return found - table.columns.begin();
  if (table.columns.size() == 3) return std::nullopt;
  // The original script reads columns by position, whatever the header says.
  if (table.columns.size() == titles.size() &&
      std::ranges::count(titles, folded(table.columns[place].title), folded) == 0)
    return place;
  throw Error("{}: it has no column {}; its header must be {}, or M,K,N", path, titles[place],
              shape_header);
}

}  // namespace

std::vector<std::string> Shape::cells() const {
  return split(fmt::format("{},{},{},{},{}", m, k, n, transpose_a, transpose_b), ',');
}

std::string Shape::file_name() const {
  return join(cells(), "_") + ".csv";
}

std::vector<Shape> read_shapes(const std::string& path) {
  const tune::Cases table = tune::read_cases(path, {"M", "K", "N"});
  std::ranges::for_each(table.warnings, [](const std::string& warning) { tell(warning); });
  std::vector<Shape> shapes;
  for (const std::vector<std::string>& row : table.rows) {
    const auto number = [&](size_t place, int least, int most) {
      const std::optional<size_t> column = find_column(path, table, place);
      const int value = column ? parse_count(row[*column]).value_or(-1) : 0;
      if (value >= least && value <= most) return value;
      throw Error("{}, shape {} ({}): {} must be a whole number from {} to {}", path, shapes.size(),
                  join(row, ","), table.columns[*column].title, least, most);
    };
    shapes.push_back({number(0, 1, max_length), number(1, 1, max_length), number(2, 1, max_length),
                      number(3, 0, 1), number(4, 0, 1)});
  }
  return shapes;
}

}  // namespace accelkit::dynamic_tiling
