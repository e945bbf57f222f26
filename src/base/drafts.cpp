#include "base/drafts.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <ctime>
#include <random>
#include <set>

#include "base/numbers.h"
#include "base/system_files.h"

namespace accelkit {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view prefix = ".accelkit-";
constexpr std::string_view suffix = ".part";
constexpr time_t seconds_per_day = time_t{24} * 60 * 60;

// Listing all of a huge folder would take longer than writing the output.
constexpr int max_entries = 20'000;

// Returns the prefix of the drafts that were written in this PID namespace since this host booted.
// Only their process ids tell whether the writer is alive. Locks would not do, since many parallel
// file systems keep them local to each host.
const std::string& local_prefix() {
  static const std::string text = [] {
    std::error_code ignored;
    const std::string place = read_system_file("/proc/sys/kernel/random/boot_id").value_or("") +
                              fs::read_symlink("/proc/self/ns/pid", ignored).string();
    return fmt::format("{}{:016x}-", prefix, std::hash<std::string>{}(place));
  }();
  return text;
}

bool is_abandoned(const fs::path& file) {
  const std::string name = file.filename();
  struct stat status{};
  if (!name.starts_with(prefix) || !name.ends_with(suffix) || lstat(file.c_str(), &status) != 0 ||
      status.st_uid != geteuid())
    return false;
  if (!name.starts_with(local_prefix())) return time(nullptr) - status.st_mtime > seconds_per_day;
  const std::string rest = name.substr(local_prefix().size());
  const std::optional<int> writer = parse_count(rest.substr(0, rest.find('-')));
  return writer && kill(*writer, 0) != 0 && errno == ESRCH;
}

}  // namespace

std::string new_draft_name() {
  return fmt::format("{}{}-{:08x}{}", local_prefix(), getpid(), std::random_device{}(), suffix);
}

void remove_abandoned_drafts(const fs::path& folder) {
  static std::set<fs::path> visited;
  if (!visited.insert(folder).second) return;
  std::error_code error;
  fs::directory_iterator entry(folder.empty() ? "." : folder, error);
  for (int count = 0; !error && entry != fs::directory_iterator() && count < max_entries; ++count) {
    if (is_abandoned(entry->path())) unlink(entry->path().c_str());
    entry.increment(error);
  }
}

}  // namespace accelkit
