#include "readers/jobs/hints.h"

#include <filesystem>
#include <set>

#include "base/text.h"
#include "readers/capture/listed_files.h"
#include "readers/jobs/folder.h"
#include "readers/sqlite/database.h"
#include "readers/text/numbers.h"

namespace accelkit {
namespace {

namespace fs = std::filesystem;

// Reading this much text once more takes about 10 ms.
constexpr uintmax_t most_cheap_bytes = 16 << 20;
constexpr uintmax_t usual_compression = 16;

// A rocpd database lists its processes, in one table or in a table for each.
int64_t processes_in_database(const std::string& path) {
  const sqlite::Database database(path);
  int64_t count = 0;
  for (const std::string& table : database.tables()) {
    if (!table.starts_with("rocpd_info_process")) continue;
    database.query("SELECT count(*) FROM " + csv_quoted(table),
                   [&](sqlite::ResultRow row) { count += row.number(0); });
  }
  return count;
}

}  // namespace

bool may_hold_several_ranks(const VendorFile& file) {
  if (file.is_piece) return false;
  const Source source = look_at_source(file.path);
  if (source.head.starts_with(sqlite::file_magic)) return processes_in_database(file.path) > 1;
  // A profiler writes a text file for each process, so only a tool that merges them makes another.
  if (has_merged_name(file.path)) return true;
  const bool is_compressed = !source.text.starts_with(source.head);
  return fs::file_size(file.path) * (is_compressed ? usual_compression : 1) <= most_cheap_bytes;
}

void describe_capture(const std::string& folder, Recording& recording) {
  std::map<int64_t, fs::path> ranks;
  for (const fs::path& path : fs::directory_iterator(folder)) {
    const int64_t rank = number_after(path.filename().native(), capture::rank_prefix);
    if (rank != no_value && fs::is_directory(path)) ranks[rank] = path;
  }
  if (ranks.empty()) return;
  std::set<int32_t> pids;
  const auto& [rank, path] = *ranks.begin();
  for (const capture::ListedFile& file : capture::list_files(path, static_cast<int32_t>(rank))) {
    if (!file.header) continue;
    recording.extent = {file.header->anchor.unix_time, file.header->anchor.unix_time};
    if (!capture::is_supervisors(file)) pids.insert(file.header->pid);
  }
  recording.may_hold_several_ranks = pids.size() > 1;
}

}  // namespace accelkit
