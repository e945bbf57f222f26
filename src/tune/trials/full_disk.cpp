#include "tune/trials/full_disk.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "tune/journal/files.h"

namespace accelkit::tune {
namespace {

namespace fs = std::filesystem;

constexpr off_t least_room = 1 << 16;
constexpr size_t searched_log_bytes = 1 << 16;

// The block size of every common file system is a multiple of this.
constexpr uint64_t block_bytes = 4096;

// A full disk cuts a file at the end of a block. Hidden files are the tuner's own logs, and do not
// count.
bool may_be_cut_short(const FileSizes::value_type& file) {
  return !file.first.starts_with('.') && file.second % block_bytes == 0;
}

}  // namespace

// The free space that a file system reports ignores quotas, so this allocates some and frees it.
bool has_room(const std::string& folder) {
  std::string path = folder + "/.room-XXXXXX";
  const Descriptor probe(mkostemp(path.data(), O_CLOEXEC));
  const int error = probe ? posix_fallocate(probe.get(), 0, least_room) : errno;
  if (probe) unlink(path.c_str());
  return error != ENOSPC && error != EDQUOT;
}

void require_room(const std::string& folder) {
  if (has_room(folder)) return;
  throw Error(
      "the disk of {} is full, or your quota on it, so the last trial does not count; make room, "
      "and the same command goes on from here",
      folder);
}

bool tells_of_full_disk(const std::string& log) {
  const std::string text = tail_of(log, searched_log_bytes);
  return text.find("No space left on device") != std::string::npos ||
         text.find("Disk quota exceeded") != std::string::npos;
}

bool is_output_cut_short(const CheckSettings& settings, const Verdict& verdict) {
  const auto size_of = [&](const char* key) {
    std::error_code missing;  // A missing file's size is the largest number.
    return fs::file_size(
        std::ranges::find(settings, key, &CheckSettings::value_type::first)->second, missing);
  };
  // An output whose elements could be compared had the right size.
  return verdict.worst.tables.empty() && size_of("output") % block_bytes == 0 &&
         size_of("output") < size_of("golden");
}

FileSizes sizes_in(const std::string& folder) {
  FileSizes sizes;
  std::error_code error;
  for (fs::recursive_directory_iterator next(folder, error), end; !error && next != end;
       next.increment(error)) {
    std::error_code is_no_file;
    const uint64_t size = next->file_size(is_no_file);
    if (!is_no_file) sizes[next->path().lexically_relative(folder)] = size;
  }
  return sizes;
}

uint64_t total_of(const FileSizes& sizes) {
  uint64_t total = 0;
  for (const auto& [name, size] : sizes) total += size;
  return total;
}

bool may_any_be_cut_short(const FileSizes& sizes) {
  return std::ranges::any_of(sizes, may_be_cut_short);
}

bool has_a_cut_file_grown(const FileSizes& before, const FileSizes& after) {
  return std::ranges::any_of(before, [&](const FileSizes::value_type& file) {
    return may_be_cut_short(file) && after.contains(file.first) &&
           after.at(file.first) > file.second;
  });
}

}  // namespace accelkit::tune
