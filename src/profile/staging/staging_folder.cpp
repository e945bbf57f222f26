#include "profile/staging/staging_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/error.h"
#include "base/system_files.h"
#include "base/temporary_folder.h"
#include "capture/file_systems.h"
#include "capture/writer.h"

namespace accelkit {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view prefix = "accelkit-staging-";
constexpr std::string_view random_part = "XXXXXX";

// This holds the time between two copies, for the heaviest recordings of a few ranks.
constexpr uint64_t least_free_bytes = 500'000'000;

bool can_stage_in(const std::string& place, uint64_t free_bytes) {
  struct statfs system{};
  return statfs(place.c_str(), &system) == 0 && capture::mapping_is_safe(system) &&
         system.f_bavail * system.f_bsize >= free_bytes && fs::is_directory(place) &&
         access(place.c_str(), W_OK | X_OK) == 0;
}

Descriptor open_folder(const fs::path& path) {
  return Descriptor(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

// A new folder is locked a moment after it is made, so only older ones are removed.
void remove_abandoned_folders(const fs::path& place) {
  constexpr time_t least_age_seconds = 60;
  for (const std::string& name : names_in(place)) {
    if (!name.starts_with(prefix) || name.size() != prefix.size() + random_part.size()) continue;
    const Descriptor folder = open_folder(place / name);
    struct stat status{};
    if (fstat(folder.get(), &status) != 0 || status.st_uid != geteuid() ||
        time(nullptr) - status.st_mtime < least_age_seconds ||
        flock(folder.get(), LOCK_EX | LOCK_NB) != 0) {
      continue;
    }
    std::error_code ignored;
    fs::remove_all(place / name, ignored);
  }
}

}  // namespace

std::optional<fs::path> choose_staging_place(const fs::path& capture) {
  if (variable(capture::batches_variable)) return std::nullopt;
  if (const std::string chosen = variable(staging_place_variable).value_or(""); !chosen.empty()) {
    if (can_stage_in(chosen, 0)) return fs::absolute(chosen);
    throw Error("{} is {}, which is no folder on ext4, XFS, tmpfs or overlayfs that you can write",
                staging_place_variable, chosen);
  }
  struct statfs system{};
  if (statfs(capture.c_str(), &system) != 0 || !capture::may_be_on_a_network(system))
    return std::nullopt;
  for (const std::string& place :
       {temporary_place(), std::string("/tmp"), std::string("/dev/shm")}) {
    if (can_stage_in(place, least_free_bytes)) return place;
  }
  return std::nullopt;
}

StagingFolder make_staging_folder(const fs::path& place) {
  remove_abandoned_folders(place);
  std::string path = place / fmt::format("{}{}", prefix, random_part);
  if (mkdtemp(path.data()) == nullptr)
    throw Error("cannot make a folder in {}: {}", place.string(), errno_text());
  StagingFolder folder{path, open_folder(path)};
  flock(folder.lock.get(), LOCK_SH);
  if (mkdir((folder.path / capture::staging_open_name).c_str(), 0700) == 0) return folder;
  const std::string cause = errno_text();
  rmdir(path.c_str());
  throw Error("cannot write in {}: {}", place.string(), cause);
}

}  // namespace accelkit
