#include "compat/accelprof/result_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>

namespace accelkit::accelprof {
namespace {

std::string scaled(int64_t number, double step, const std::array<const char*, 5>& units) {
  auto value = static_cast<double>(number);
  size_t unit = 0;
  for (; value > step && unit + 1 < units.size(); ++unit) value /= step;
  return fmt::format("{:.{}f}{}", value, unit == 0 ? 0 : 2, units[unit]);
}

}  // namespace

// The file is always opened for appending, since the program may write to the log too.
ResultFile::ResultFile(std::filesystem::path path, Mode mode)
    : path_(std::move(path)),
      descriptor_(open(
          path_.c_str(),
          O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | (mode == Mode::replace ? O_TRUNC : 0), 0666)),
      output_(descriptor_.get(), path_),
      is_draft_(mode == Mode::replace) {
  if (!descriptor_) throw Error("cannot write {}: {}", path_.string(), errno_text());
}

ResultFile::~ResultFile() {
  if (is_draft_) unlink(path_.c_str());
}

std::filesystem::path ResultFile::finish() {
  output_.flush();
  is_draft_ = false;
  return path_;
}

ResultFolder::ResultFolder(std::filesystem::path path)
    : path_(std::move(path)), is_draft_(std::filesystem::create_directory(path_)) {}

ResultFolder::~ResultFolder() {
  std::error_code ignored;
  if (is_draft_) std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path ResultFolder::finish() {
  is_draft_ = false;
  return path_;
}

std::string size_text(int64_t bytes) {
  return scaled(bytes, 1024, {" bytes", " KB", " MB", " GB", " TB"});
}

std::string count_text(int64_t count) {
  return scaled(count, 1000, {"", " K", " M", " B", " T"});
}

std::string exact_size_text(int64_t bytes) {
  return fmt::format("{} ({})", bytes, size_text(bytes));
}

}  // namespace accelkit::accelprof
