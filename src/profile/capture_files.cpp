#include "profile/capture_files.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <vector>

#include "base/error.h"
#include "capture/window_settings.h"
#include "readers/capture/stored_file.h"

namespace accelkit {
namespace {

namespace fs = std::filesystem;

// Each folder comes after what it holds.
std::vector<fs::path> own_files(const fs::path& folder) {
  std::vector<fs::path> files{folder / capture::switches_name};
  for (const fs::directory_entry& inner : fs::directory_iterator(folder)) {
    const std::string name = inner.path().filename();
    if (inner.is_symlink() || !inner.is_directory() ||
        (!name.starts_with(capture::rank_prefix) && name != finished_name)) {
      continue;
    }
    for (const fs::path& file : fs::directory_iterator(inner)) {
      const bool is_marker = name == finished_name && fs::is_empty(file);
      if (is_marker || file.extension() == capture::record_file_suffix ||
          file.filename() == capture::ledger_name || file.filename() == claim_name) {
        files.push_back(file);
      }
    }
    files.push_back(inner);
  }
  return files;
}

bool has_running_writer(const fs::path& file) {
  try {
    return file.extension() == capture::record_file_suffix &&
           capture::StoredFile(file).is_being_written();
  } catch (const Error&) {
    return false;  // a damaged file is good to replace
  }
}

}  // namespace

bool is_capture_in_use(const fs::path& folder) {
  const Descriptor manifest(open((folder / capture::manifest_name).c_str(), O_RDWR | O_CLOEXEC));
  if (!manifest) throw Error("cannot replace {}: {}", folder.string(), errno_text());
  return (flock(manifest.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
         std::ranges::any_of(own_files(folder), has_running_writer);
}

void empty_capture(const fs::path& folder) {
  for (const fs::path& file : own_files(folder)) {
    if (!fs::is_directory(file) || fs::is_empty(file)) fs::remove(file);
  }
}

}  // namespace accelkit
