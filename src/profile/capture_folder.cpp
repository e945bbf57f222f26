#include "profile/capture_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <random>

#include "base/error.h"
#include "capture/format.h"
#include "readers/capture/stored_file.h"

namespace accelkit {
namespace {

namespace fs = std::filesystem;

bool is_capture(const fs::path& folder) {
  const fs::path manifest = folder / capture::manifest_name;
  return fs::is_regular_file(manifest) &&
         InputFile(manifest).head(64).starts_with(capture::manifest_start);
}

std::vector<fs::path> own_files(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const fs::directory_entry& rank : fs::directory_iterator(folder)) {
    if (rank.is_symlink() || !rank.is_directory() ||
        !rank.path().filename().native().starts_with(capture::rank_prefix)) {
      continue;
    }
    for (const fs::path& file : fs::directory_iterator(rank)) {
      if (file.extension() == capture::record_file_suffix ||
          file.filename() == capture::ledger_name) {
        files.push_back(file);
      }
    }
    files.push_back(rank);
  }
  files.push_back(folder / capture::manifest_name);
  return files;
}

// A folder that holds anything of the user's stays.
void remove_capture(const fs::path& folder) {
  for (const fs::path& file : own_files(folder)) {
    if (!fs::is_directory(file) || fs::is_empty(file)) fs::remove(file);
  }
}

bool has_running_writer(const fs::path& file) {
  try {
    return file.extension() == capture::record_file_suffix &&
           capture::StoredFile(file).is_being_written();
  } catch (const Error&) {
    return false;  // a damaged file is good to replace
  }
}

// The lock shows `profile` on any host, and the files show children that have outlived it here.
void remove_unless_running(const fs::path& folder) {
  const Descriptor manifest(open((folder / capture::manifest_name).c_str(), O_RDWR | O_CLOEXEC));
  if (!manifest) throw Error("cannot replace {}: {}", folder.string(), errno_text());
  if ((flock(manifest.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
      std::ranges::any_of(own_files(folder), has_running_writer)) {
    throw Error("{}: a running job is writing this capture; choose another name with -o",
                folder.string());
  }
  remove_capture(folder);
}

}  // namespace

CaptureFolder::CaptureFolder(std::string path)
    : path_(std::move(path)),
      rank_folder_(fs::canonical(path_) / fmt::format("{}0", capture::rank_prefix)) {
  // Of two runs that race for one folder, only one makes this file.
  const fs::path manifest_path = fs::path(path_) / capture::manifest_name;
  manifest_ = Descriptor(open(manifest_path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!manifest_) {
    throw Error("cannot start a capture in {}: {}; choose another place with -o", path_,
                errno == EEXIST ? "another run has just taken it" : errno_text());
  }
  flock(manifest_.get(), LOCK_SH);

  std::random_device random;
  const std::string text = fmt::format("{}{}\njob {:08x}{:08x}\n", capture::manifest_start,
                                       capture::format_version, random(), random());
  if (write(manifest_.get(), text.data(), text.size()) != std::ssize(text) ||
      (mkdir(rank_folder_.c_str(), 0777) != 0 && errno != EEXIST)) {
    const std::string cause = errno_text();
    unlink(manifest_path.c_str());
    throw Error("cannot start a capture in {}: {}; choose another place with -o", path_, cause);
  }
}

void CaptureFolder::discard() {
  remove_capture(path_);
  rmdir(path_.c_str());
}

CaptureFolder CaptureFolder::create(const std::string& path, bool replace) {
  if (!fs::exists(path)) {
    std::error_code error;
    fs::create_directories(path, error);
    if (error)
      throw Error("cannot make {}: {}; choose another place with -o", path, error.message());
  } else if (fs::is_directory(path) && is_capture(path)) {
    if (!replace) {
      throw Error(
          "{}: a capture is there already; choose another name, or add --force to replace it",
          path);
    }
    remove_unless_running(path);
  } else if (!fs::is_directory(path) || !fs::is_empty(path)) {
    throw Error("{}: exists and is not a capture; give -o a new name or an empty folder", path);
  }
  return CaptureFolder(path);
}

CaptureFolder CaptureFolder::create_numbered(const std::string& program) {
  // Short enough for any file system, and with no leading dot or dash to hide it or confuse a
  // shell.
  std::string stem = fs::path(program).filename().string().substr(0, 100);
  stem.erase(0, stem.find_first_not_of(".-"));
  for (int number = 1;; ++number) {
    const std::string path = fmt::format("{}-{}.accelkit", stem.empty() ? "run" : stem, number);
    if (mkdir(path.c_str(), 0777) == 0) return CaptureFolder(path);
    if (errno != EEXIST) {
      throw Error("cannot make {}: {}; choose another place with -o", path, errno_text());
    }
  }
}

}  // namespace accelkit
